#pragma once

#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

namespace compare {

/// SplitMix64's output function.
inline std::uint64_t scramble(std::uint64_t bits) {
  bits += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// Returns text that is determined by the seed, and that lz4 cannot compress.
inline std::string random_letters(std::uint64_t seed, std::size_t size) {
  constexpr std::string_view letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
  std::string text(size, ' ');
  std::uint64_t bits = 0;
  for (std::size_t at = 0; at < size; ++at, bits /= letters.size()) {
    if (at % 8 == 0) bits = scramble(scramble(seed) + at);
    text[at] = letters[bits % letters.size()];
  }
  return text;
}

/// Returns the number at the start of the text, or SIZE_MAX if there is none.
inline std::size_t leading_number(std::string_view text) {
  std::size_t number = SIZE_MAX;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

}  // namespace compare
