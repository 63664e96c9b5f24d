#pragma once

#include <string>

#include <millrace/codec/reflect/descriptor.hpp>

namespace millrace::detail {

/// How to write a whole floating-point number that a variant holds. `shortest` writes `2`, which may be read back as an
/// integer. `pointed` writes `2.0`, which cannot.
enum class WholeReals { shortest, pointed };

/// Appends valid JSON, on one line, whatever the value holds.
void append_json(const Type& type, const void* value, std::string& out, WholeReals reals = WholeReals::shortest);

/// Returns a key as text that `read_text` can read back.
[[nodiscard]] std::string key_text(const Type& type, const void* key);

/// Appends the shortest text that reads back as the same number. NaN and the infinities are written as strings.
void append_json_number(double value, std::string& out);

}  // namespace millrace::detail
