#include <millrace/codec/json/opaque.hpp>

#include <algorithm>

#include <millrace/codec/faults.hpp>
#include <millrace/codec/text/text.hpp>

namespace millrace::detail {
namespace {

constexpr std::string_view base64_start = R"({"base64":")";

bool is_base64_object(const Json& value) {
  return value.is_object() && value.size() == 1 && value.names()[0] == "base64" && value.elements()[0].is_string();
}

bool is_compact_json(std::string_view bytes) {
  // This quick check avoids the cost of an exception for most input that is not JSON.
  const auto between = [&](char open, char close) { return bytes.starts_with(open) && bytes.ends_with(close); };
  const bool numeric = !bytes.empty() && bytes.find_first_not_of("0123456789+-.eE") == std::string_view::npos;
  if (!between('{', '}') && !between('[', ']') && !numeric) return bytes == "true" || bytes == "false";
  try {
    const Json value = Json::parse(bytes);
    return !is_base64_object(value) && value.dump() == bytes;
  } catch (const BadRecord&) {
    return false;
  }
}

bool is_unfit_for_a_line(std::string_view bytes) {
  const auto is_control = [](char c) { return static_cast<unsigned char>(c) < ' ' && c != '\t'; };
  return trimmed(bytes).empty() || std::ranges::any_of(bytes, is_control) || !is_utf8(bytes);
}

/// Returns the bytes for which `append_text_value` writes exactly `text`, if there are any.
std::optional<std::string> unwrapped(std::string_view text) {
  if (!(text.starts_with('"') && text.ends_with('"')) && !text.starts_with(base64_start)) return std::nullopt;
  try {
    std::string bytes = opaque_from(Json::parse(text));
    std::string again;
    append_text_value(bytes, again);
    return again == text ? std::optional(std::move(bytes)) : std::nullopt;
  } catch (const BadRecord&) {
    return std::nullopt;
  }
}

}  // namespace

void append_text_value(std::string_view bytes, std::string& out) {
  if (is_utf8(bytes)) return append_quoted(bytes, out);
  append_base64(bytes, out += base64_start);
  out += "\"}";
}

Json text_value(std::string_view bytes) {
  if (is_utf8(bytes)) return bytes;
  std::string encoded;
  append_base64(bytes, encoded);
  return Json::object({{"base64", std::move(encoded)}});
}

void append_opaque(std::string_view bytes, std::string& out) {
  if (!is_compact_json(bytes)) return append_text_value(bytes, out);
  out += bytes;
}

std::string opaque_from(const Json& value) {
  if (value.is_null()) throw_mismatch("a value", value);
  if (!is_base64_object(value)) return value.text();
  std::string bytes;
  read_base64(value.elements()[0].scalar_text(), bytes);
  return bytes;
}

// Each wrapping at least doubles the backslashes, so these two recurse only a few times.
bool needs_wrapping(std::string_view bytes) { return is_unfit_for_a_line(bytes) || unwrapped_line(bytes).has_value(); }

std::optional<std::string> unwrapped_line(std::string_view line) {
  std::optional<std::string> bytes = unwrapped(line);
  if (bytes && !needs_wrapping(*bytes)) bytes.reset();
  return bytes;
}

}  // namespace millrace::detail
