#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

/// Fast comparison and copying of short strings. Names and most values are only a few bytes long, so a call into the C
/// library would cost more than the work itself. These functions handle such a string as two words, which may overlap.
namespace millrace::detail {

template <class Word>
[[nodiscard]] bool same_ends(std::string_view left, std::string_view right) {
  const std::size_t last = left.size() - sizeof(Word);
  return std::memcmp(&left.front(), &right.front(), sizeof(Word)) == 0 &&
         std::memcmp(&left[last], &right[last], sizeof(Word)) == 0;
}

[[nodiscard, gnu::always_inline]] inline bool same_text(std::string_view left, std::string_view right) {
  const std::size_t size = left.size();
  if (size != right.size()) return false;
  if (size > 32 || size < 2) return left == right;
  if (size >= 16) return same_ends<std::array<char, 16>>(left, right);
  if (size >= 8) return same_ends<std::uint64_t>(left, right);
  if (size >= 4) return same_ends<std::uint32_t>(left, right);
  return same_ends<std::uint16_t>(left, right);
}

template <class Word>
void copy_ends(std::string_view from, char* to) {
  const std::size_t last = from.size() - sizeof(Word);
  std::memcpy(to, &from.front(), sizeof(Word));
  std::memcpy(to + last, &from[last], sizeof(Word));
}

/// `text` must not be a part of `into`.
[[gnu::always_inline]] inline void assign_text(std::string_view text, std::string& into) {
  const std::size_t size = text.size();
  if (size == 0) return into.clear();
  if (size > into.size() || size > 16 || size < 2) {
    into.assign(text);
    return;
  }
  into.erase(size);
  if (size >= 8) return copy_ends<std::uint64_t>(text, into.data());
  if (size >= 4) return copy_ends<std::uint32_t>(text, into.data());
  copy_ends<std::uint16_t>(text, into.data());
}

}  // namespace millrace::detail
