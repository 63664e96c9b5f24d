#pragma once

#include <millrace/codec/json/json_value.hpp>
#include <millrace/connectors/files/column_type.hpp>

/// Finds the types of the columns that a program does not declare, from the values that are written.
namespace millrace::detail::columnar {

using files::ColumnType;

/// Changes the type as little as it can, so that it holds this value as well as those that it held.
void widen(ColumnType& type, const Json& value);

/// Call it after the last `widen`. It replaces the types that Parquet cannot store.
void finish(ColumnType& type);

}  // namespace millrace::detail::columnar
