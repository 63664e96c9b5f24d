#pragma once

#include <millrace/sql/types/value.hpp>

/// Converts between a program's C++ types and SQL's values.
namespace millrace::detail::sql {

/// Returns the SQL type for a C++ type. `member` is the field that has the type, if there is one. Throws `TypeError`.
[[nodiscard]] DataType data_type_of(const Type& type, const Field* member = nullptr);

/// `value` gets the type that `data_type_of` returns.
void read_native(const Type& type, const void* object, Value& value);

/// `value` must have the type that `data_type_of` returns. Throws `Error` if it does not fit, as a null does not fit
/// anything but an optional.
void write_native(const Type& type, const Value& value, void* object);

}  // namespace millrace::detail::sql
