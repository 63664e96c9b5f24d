#pragma once

#include <string>
#include <string_view>

/// Text utilities that the formats share.
namespace millrace::detail {

[[nodiscard]] constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
[[nodiscard]] constexpr bool is_blank(char c) { return c <= ' ' && (c == ' ' || c == '\t' || c == '\n' || c == '\r'); }

[[nodiscard]] constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// Compares two strings, ignoring surrounding blanks and the case of ASCII letters.
[[nodiscard]] bool loosely_equal(std::string_view left, std::string_view right);

[[nodiscard]] bool is_utf8(std::string_view bytes);

/// Returns the text with each byte that is not valid UTF-8 replaced by U+FFFD.
[[nodiscard]] std::string as_utf8(std::string_view bytes);

/// Appends a JSON string. Each byte that is not UTF-8 becomes U+FFFD.
void append_quoted(std::string_view text, std::string& out);

/// Returns the start of `text` for use in a message, quoted and safe to print.
[[nodiscard]] std::string excerpt(std::string_view text);

/// Whether the text is a word that other programs write for a missing value, such as `NA`.
[[nodiscard]] bool is_usual_null_word(std::string_view text);

/// For such a word, returns the end of a message that names `--null`. For any other text it returns an empty string.
[[nodiscard]] std::string advise_null_word(std::string_view text);

/// Ends a JSON array or object in which a comma follows every entry.
inline std::string& close_list(char bracket, std::string& out) {
  if (out.back() == ',') out.pop_back();
  return out += bracket;
}

/// Returns two lower-case hexadecimal digits for each byte.
[[nodiscard]] std::string hex(std::string_view bytes);

void append_base64(std::string_view bytes, std::string& out);

/// Decodes base64, with or without padding, and replaces the contents of `into`. Throws `BadRecord`.
void read_base64(std::string_view text, std::string& into);

}  // namespace millrace::detail
