#pragma once

#include <string>

#include <millrace/codec/reflect/descriptor.hpp>

namespace millrace::detail {

/// How a variant writes a floating-point number that is whole. As `2` it may be read back as an integer; as `2.0`, not.
enum class WholeReals { shortest, pointed };

/// Appends valid JSON, on one line, whatever the value holds.
void append_json(const Type& type, const void* value, std::string& out, WholeReals reals = WholeReals::shortest);

/// The text from which `read_text` gets a key back.
[[nodiscard]] std::string key_text(const Type& type, const void* key);

/// The shortest text that reads back as the same number; a string for NaN and the infinities.
void append_json_number(double value, std::string& out);

}  // namespace millrace::detail
