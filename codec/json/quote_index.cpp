#include <millrace/codec/json/quote_index.hpp>

#include <algorithm>
#include <bit>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <simdjson.h>

namespace millrace::detail {

#ifdef __x86_64__
namespace {

constexpr auto byte_numbers = [] {
  std::array<std::uint8_t, sizeof(__m512i)> numbers{};
  for (std::size_t at = 0; at < numbers.size(); ++at) numbers[at] = static_cast<std::uint8_t>(at);
  return numbers;
}();

// Sets `size` to the number of positions. Returns false if the text is not plain.
[[gnu::target("avx512f,avx512bw,avx512vbmi2,bmi2,popcnt")]] bool find_quotes(std::string_view text,
                                                                             std::uint16_t* positions,
                                                                             std::size_t& size) {
  constexpr std::size_t block = sizeof(__m512i);
  constexpr int positions_in_a_vector = block / sizeof(std::uint16_t);
  const __m512i numbers = _mm512_loadu_si512(byte_numbers.data());
  const __m512i blanks = _mm512_set1_epi8(' ');
  std::size_t count = 0;
  std::uint64_t special = 0;
  std::uint64_t not_ascii = 0;
  for (std::size_t start = 0; start < text.size(); start += block) {
    const std::uint64_t in_text = _bzhi_u64(~std::uint64_t{0}, std::min(text.size() - start, block));
    const __m512i bytes = _mm512_mask_loadu_epi8(blanks, in_text, text.data() + start);
    special |= _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('\\')) | _mm512_cmplt_epu8_mask(bytes, blanks);
    not_ascii |= _mm512_movepi8_mask(bytes);

    const std::uint64_t quotes = _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('"'));
    const __m512i found = _mm512_maskz_compress_epi8(quotes, numbers);
    const __m512i base = _mm512_set1_epi16(static_cast<std::int16_t>(start));
    const __m256i first_half = _mm512_maskz_extracti64x4_epi64(0xff, found, 0);
    _mm512_storeu_si512(positions + count, _mm512_or_si512(_mm512_cvtepu8_epi16(first_half), base));
    if (std::popcount(quotes) > positions_in_a_vector) {
      const __m256i second_half = _mm512_maskz_extracti64x4_epi64(0xff, found, 1);
      _mm512_storeu_si512(positions + count + positions_in_a_vector,
                          _mm512_or_si512(_mm512_cvtepu8_epi16(second_half), base));
    }
    count += std::popcount(quotes);
  }
  size = count;
  return special == 0 && (not_ascii == 0 || simdjson::validate_utf8(text));
}

}  // namespace

bool QuoteIndex::build_if_supported(std::string_view text) {
  // Every processor with VBMI2 has the other extensions too.
  return __builtin_cpu_supports("avx512vbmi2") && find_quotes(text, positions_.data(), size_);
}
#else
bool QuoteIndex::build_if_supported(std::string_view /*text*/) { return false; }
#endif

}  // namespace millrace::detail
