#pragma once

#include <algorithm>
#include <string_view>

namespace millrace::detail::files {

[[nodiscard]] constexpr bool is_blank(char each) { return each == ' ' || each == '\t'; }

[[nodiscard]] constexpr std::string_view without_blanks(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// Only ASCII letters have a case here.
[[nodiscard]] constexpr bool same_but_for_case(std::string_view left, std::string_view right) {
  constexpr auto lower = [](char each) { return each >= 'A' && each <= 'Z' ? each - 'A' + 'a' : each; };
  return std::ranges::equal(left, right, {}, lower, lower);
}

}  // namespace millrace::detail::files
