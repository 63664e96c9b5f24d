#pragma once

#include <string>

#include <millrace/codec/descriptor.hpp>

namespace millrace::detail {

/// Appends valid JSON, on one line, whatever the value holds.
void append_json(const Type& type, const void* value, std::string& out);

/// The shortest text that reads back as the same number; `null` for NaN and the infinities.
void append_json_number(double value, std::string& out);

}  // namespace millrace::detail
