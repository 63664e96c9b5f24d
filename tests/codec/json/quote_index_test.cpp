#include <random>

#include <catch2/catch_test_macros.hpp>

#include <millrace/codec/json/quote_index.hpp>

namespace {

bool processor_can_index() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512vbmi2");
#else
  return false;
#endif
}

}  // namespace

TEST_CASE("A quote index has every quote of a plain text, wherever the processor can build one") {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    // The text has no terminator, so that a sanitizer would notice a read past its end.
    std::vector<char> text(32 + random() % 2017, 'x');
    const std::size_t one_in = 1 + random() % 8;
    std::vector<std::size_t> expected;
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (random() % one_in == 0) text[expected.emplace_back(at)] = '"';
    }
    millrace::detail::QuoteIndex quotes;
    REQUIRE(quotes.build({text.data(), text.size()}) == processor_can_index());
    std::vector<std::size_t> found(quotes.size());
    for (std::size_t number = 0; number < found.size(); ++number) found[number] = quotes[number];
    REQUIRE(found == (processor_can_index() ? expected : std::vector<std::size_t>()));

    text[random() % text.size()] = "\\\n\x1f\xff"[random() % 4];
    REQUIRE(!quotes.build({text.data(), text.size()}));
  }
}
