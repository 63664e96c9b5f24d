#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <millrace/codec/json/json_value.hpp>

/// Bytes that millrace cannot see into, inside JSON and on a line of a file. Any bytes come back as they were.
namespace millrace::detail {

/// A JSON string, or `{"base64":"..."}` for what is not UTF-8.
void append_text_value(std::string_view bytes, std::string& out);
[[nodiscard]] Json text_value(std::string_view bytes);

/// The same, but bytes that are compact JSON stand as they are, unless they could be taken for one of those or for
/// null.
void append_opaque(std::string_view bytes, std::string& out);

/// The way back from either. Throws `BadRecord` for null.
[[nodiscard]] std::string opaque_from(const Json& value);

/// Whether a line must hold these bytes as `append_text_value` writes them: they are blank or binary, hold a line
/// break, or would be taken for what it writes for such bytes.
[[nodiscard]] bool needs_wrapping(std::string_view bytes);

/// The bytes that a line stands for, if they are not the line itself.
[[nodiscard]] std::optional<std::string> unwrapped_line(std::string_view line);

}  // namespace millrace::detail
