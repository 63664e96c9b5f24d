#pragma once

#include <memory>

#include <arrow/type_fwd.h>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/codec/reflect/descriptor.hpp>
#include <millrace/connectors/files/column_type.hpp>

/// Converts between Arrow's types, the types of a program's values, and those that JSON values show.
namespace millrace::detail::columnar {

using files::ColumnType;

[[nodiscard]] ColumnType column_type_of(const arrow::DataType& type);

/// Returns the type of a column for the JSON of a C++ type. It is unknown where the values decide, as in a variant.
[[nodiscard]] ColumnType column_type_of(const Type& type);

/// Changes the type as little as it can, so that it holds this value as well as those that it held.
void widen(ColumnType& type, const Json& value);

/// Call it after the last `widen`. It replaces the types that Parquet cannot store.
void finish(ColumnType& type);

/// With `marks_json`, a column of JSON texts is marked as such. Arrow can build only arrays without that mark.
[[nodiscard]] std::shared_ptr<arrow::DataType> arrow_type_of(const ColumnType& type, bool marks_json);

}  // namespace millrace::detail::columnar
