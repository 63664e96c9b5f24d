#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <millrace/codec/json/json_value.hpp>

/// Represents arbitrary bytes inside JSON and on a line of a file, so that they can be read back unchanged.
namespace millrace::detail {

/// Both give a JSON string, or `{"base64":"..."}` if the bytes are not UTF-8.
void append_text_value(std::string_view bytes, std::string& out);
[[nodiscard]] Json text_value(std::string_view bytes);

/// Like `append_text_value`, but bytes that are compact JSON are appended as they are. The exceptions are JSON that is
/// null, a string or a base64 object, which would be misread.
void append_opaque(std::string_view bytes, std::string& out);

/// Returns the bytes that `append_text_value` or `append_opaque` has written as `value`. Throws `BadRecord` for null.
[[nodiscard]] std::string opaque_from(const Json& value);

/// Whether these bytes must go through `append_text_value` to be written as a line. They must if they are blank or
/// binary, hold a line break, or look like a line that has been wrapped in that way.
[[nodiscard]] bool needs_wrapping(std::string_view bytes);

/// Returns the bytes that a wrapped line stands for, or nothing if the line is not wrapped.
[[nodiscard]] std::optional<std::string> unwrapped_line(std::string_view line);

}  // namespace millrace::detail
