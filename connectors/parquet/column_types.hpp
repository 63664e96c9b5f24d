#pragma once

#include <memory>

#include <arrow/type_fwd.h>

#include <millrace/codec/reflect/descriptor.hpp>
#include <millrace/connectors/files/column_type.hpp>

/// Converts Arrow's types and the types of a program's values to those of columns, and back.
namespace millrace::detail::columnar {

using files::ColumnType;

[[nodiscard]] ColumnType column_type_of(const arrow::DataType& type);

/// Returns the type of a column for the JSON of a C++ type. It is unknown where the values decide, as in a variant.
[[nodiscard]] ColumnType column_type_of(const Type& type);

/// With `marks_json`, a column of JSON texts is marked as such. Arrow can build only arrays without that mark.
[[nodiscard]] std::shared_ptr<arrow::DataType> arrow_type_of(const ColumnType& type, bool marks_json);

}  // namespace millrace::detail::columnar
