#include <millrace/codec/text/text.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>

#include <boost/beast/core/detail/base64.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <simdjson.h>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail {
namespace {

namespace beast_base64 = boost::beast::detail::base64;

/// Whether a byte stands for itself in a JSON string, whatever is around it.
constexpr bool is_plain(char byte) {
  return static_cast<unsigned char>(byte - ' ') < 0x60 && byte != '"' && byte != '\\';
}

// The loop has no early exit, so that the compiler can check sixteen bytes at a time.
bool is_all_plain(std::string_view text) {
  unsigned char others = 0;
  for (const char byte : text) others |= static_cast<unsigned char>(!is_plain(byte));
  return others == 0;
}

constexpr char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

void append_escape(std::uint8_t byte, std::string& out) {
  constexpr std::string_view plain = "\"\\\n\r\t";
  constexpr std::string_view letters = "\"\\nrt";
  if (const std::size_t index = plain.find(static_cast<char>(byte)); index != std::string_view::npos) {
    out += {'\\', letters[index]};
  } else {
    out += fmt::format("\\u{:04x}", byte);
  }
}

}  // namespace

bool loosely_equal(std::string_view left, std::string_view right) {
  return std::ranges::equal(trimmed(left), trimmed(right), {}, lower, lower);
}

bool is_utf8(std::string_view bytes) { return bytes.empty() || simdjson::validate_utf8(bytes); }

void append_quoted(std::string_view text, std::string& out) {
  out.push_back('"');
  if (is_all_plain(text)) return out.append(text).push_back('"');
  bool known_utf8 = false;
  bool checked = false;
  std::size_t copied = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<std::uint8_t>(text[i]);
    if (byte >= 0x80) {
      if (!std::exchange(checked, true)) known_utf8 = is_utf8(text);
      if (known_utf8) continue;
      if (const std::string_view sequence = text.substr(i, std::countl_one(byte)); is_utf8(sequence)) {
        i += sequence.size() - 1;
        continue;
      }
      out.append(text, copied, i - copied).append("\xef\xbf\xbd");
    } else {
      if (is_plain(text[i])) continue;
      append_escape(byte, out.append(text, copied, i - copied));
    }
    copied = i + 1;
  }
  out.append(text, copied).push_back('"');
}

bool is_usual_null_word(std::string_view text) {
  return std::ranges::any_of(std::array{"NA", "N/A", "#N/A", "<NA>", "NULL", "\\N", "NaN", "NaT", "None", "-"},
                             [&](const char* word) { return loosely_equal(text, word); });
}

std::string advise_null_word(std::string_view text) {
  return is_usual_null_word(text) ? fmt::format(". If it stands for a missing value, pass --null '{}'", trimmed(text))
                                  : "";
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::string shown;
  append_quoted(text.substr(0, longest), shown);
  if (text.size() > longest) shown += "...";
  return shown;
}

std::string as_utf8(std::string_view bytes) {
  return is_utf8(bytes) ? std::string(bytes) : Json::parse(Json(bytes).dump()).as_string();
}

std::string hex(std::string_view bytes) {
  return fmt::format("{:02x}", fmt::join(std::as_bytes(std::span(bytes)), ""));
}

void append_base64(std::string_view bytes, std::string& out) {
  const std::size_t start = out.size();
  out.resize(start + beast_base64::encoded_size(bytes.size()));
  beast_base64::encode(out.data() + start, bytes.data(), bytes.size());
}

void read_base64(std::string_view text, std::string& into) {
  const std::string_view digits = text.substr(0, text.find_last_not_of('=') + 1);
  // Beast's own `decoded_size` is too small for text without padding.
  into.resize(digits.size() * 3 / 4);
  // Beast reports no error. It stops at the first character that is not a base64 digit.
  const std::size_t consumed = beast_base64::decode(into.data(), digits.data(), digits.size()).second;
  if (consumed != digits.size() || digits.size() % 4 == 1)
    throw BadRecord(fmt::format("expected base64, found {}", excerpt(text)));
}

}  // namespace millrace::detail
