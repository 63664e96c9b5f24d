#include <millrace/codec/json/bare_words.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/json/non_finite.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail {

std::optional<std::string> replace_bare_words(std::string_view text,
                                              const std::function<std::string(std::string_view word)>& replacement) {
  std::string replaced;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    end = at + 1;
    if (text[at] == '"') {
      while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
      ++end;
    } else {
      end = std::max(end, std::min(text.find_first_of("\",:[]{} \t\r\n", at), text.size()));
    }
    const std::string_view token = text.substr(at, end - at);
    non_finite_named(token) ? replaced += replacement(token) : replaced += token;
  }
  return replaced != text ? std::optional(std::move(replaced)) : std::nullopt;
}

void throw_bare_word(std::string_view word) {
  throw BadRecord(
      fmt::format("not valid JSON: {0} is not a value. If it stands for a missing value, pass --null={0}", word));
}

}  // namespace millrace::detail
