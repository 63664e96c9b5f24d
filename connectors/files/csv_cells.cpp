#include <millrace/connectors/files/csv_cells.hpp>

#include <algorithm>
#include <bit>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <millrace/codec/text/text.hpp>

namespace millrace::detail::files {
namespace {

std::string_view with_single_quotes(std::string_view doubled, BatchMemory& memory) {
  const std::span<char> text = memory.allocate<char>(doubled.size());
  std::size_t size = 0;
  for (std::size_t at = 0; at < doubled.size(); at += doubled[at] == '"' ? 2 : 1) text[size++] = doubled[at];
  return {text.data(), size};
}

}  // namespace

inline void CsvCells::push(std::string_view cell) {
  if (cells_.size() < max_columns) [[likely]] {
    cells_.emplace_back(cell.data(), cell.size());
    return;
  }
  ++excess_;
  if (!trimmed(cell).empty()) excess_width_ = excess_;
}

// Most rows have only ASCII and no quote. This splits such a row 16 bytes at a time, and returns false for any other.
bool CsvCells::split_plain([[maybe_unused]] std::string_view text, [[maybe_unused]] char separator) {
#ifdef __SSE2__
  constexpr std::size_t step = sizeof(__m128i);
  if (text.size() < step || text.size() >= max_columns) return false;
  std::size_t start = 0;
  for (std::size_t at = 0; at < text.size(); at += step) {
    // The last bytes are read together with some that have been seen.
    const std::size_t from = std::min(at, text.size() - step);
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(text.data() + from));
    if (_mm_movemask_epi8(_mm_or_si128(bytes, _mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')))) != 0) return false;
    const auto found = static_cast<unsigned>(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(separator))));
    for (unsigned ends = found >> (at - from); ends != 0; ends &= ends - 1) {
      const std::size_t end = at + std::countr_zero(ends);
      cells_.emplace_back(text.data() + start, end - start);
      start = end + 1;
    }
  }
  cells_.push_back(text.substr(start));
  return true;
#else
  return false;
#endif
}

CsvCells::Outcome CsvCells::split(std::string_view text, CsvDialect dialect, BatchMemory& memory, bool in_quotes) {
  cells_.clear();
  excess_ = excess_width_ = 0;
  is_plain_ = !in_quotes && !dialect.spaced && split_plain(text, dialect.separator);
  if (is_plain_) return Outcome::whole;
  cells_.clear();
  const auto past_blanks = [&](std::size_t at) {
    while (at < text.size() && is_blank(text[at]) && text[at] != dialect.separator) ++at;
    return at;
  };
  for (std::size_t at = 0; at <= text.size(); ++at) {
    std::size_t start = at;
    if (!std::exchange(in_quotes, false)) {
      at = past_blanks(at);
      if (at == text.size() || text[at] != '"') {
        while (at < text.size() && text[at] != dialect.separator) ++at;
        const std::string_view cell(text.data() + start, at - start);
        push(dialect.spaced ? trimmed(cell) : cell);
        continue;
      }
      start = at + 1;
    }
    bool doubled = false;
    for (at = text.find('"', start); at < text.size() && text.substr(at + 1).starts_with('"');) {
      doubled = true;
      at = text.find('"', at + 2);
    }
    if (at == std::string_view::npos) return Outcome::open_quote;
    const std::string_view cell = text.substr(start, at - start);
    push(doubled ? with_single_quotes(cell, memory) : cell);
    at = past_blanks(at + 1);
    if (at < text.size() && text[at] != dialect.separator) return Outcome::text_after_quote;
  }
  return Outcome::whole;
}

std::size_t CsvCells::width() const {
  if (excess_width_ > 0) return max_columns + excess_width_;
  std::size_t width = cells_.size();
  while (width > 0 && trimmed(cells_[width - 1]).empty()) --width;
  return width;
}

}  // namespace millrace::detail::files
