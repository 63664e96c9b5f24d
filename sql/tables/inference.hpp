#pragma once

#include <string>
#include <vector>

#include <millrace/sql/tables/table.hpp>

/// Finds the columns of tables that do not declare them. All functions throw `SetupError`.
namespace millrace::detail::sql {

/// Adds the columns that the first rows of the table's files have. `time_name` may name a column that is to be
/// read as a timestamp, whatever it looks like.
void infer_columns(Table& table, const std::string& time_name, const Deployment& deployment);

/// Adds the fields of the latest Avro schema of the table's values.
void add_registry_columns(Table& table, const Deployment& deployment);

/// Returns the end of the message for a value that does not fit its inferred column.
[[nodiscard]] std::string advise_declaring(const Table& table);

}  // namespace millrace::detail::sql
