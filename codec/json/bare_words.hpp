#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace millrace::detail {

/// Python writes `NaN`, `Infinity` and `-Infinity` without quotes, which is not JSON. This returns the text with each
/// such word replaced by what `replacement` gives for it, or nothing if that changes nothing.
[[nodiscard]] std::optional<std::string> replace_bare_words(
    std::string_view text, const std::function<std::string(std::string_view word)>& replacement);

/// Replaces each such word by `null`.
[[nodiscard]] inline std::optional<std::string> bare_words_as_nulls(std::string_view text) {
  return replace_bare_words(text, [](std::string_view /*word*/) { return "null"; });
}

/// Throws the `BadRecord` for such a word in a field that is read.
[[noreturn, gnu::cold]] void throw_bare_word(std::string_view word);

}  // namespace millrace::detail
