#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <millrace/sql/tables/table.hpp>

/// Finds the columns of tables that do not declare them. Unless they say otherwise, the functions throw `SetupError`.
namespace millrace::detail::sql {

/// Whether a number would lose a part of this text, such as the zero of a postcode or the plus of a telephone number.
[[nodiscard]] inline bool is_code(std::string_view cell) {
  return cell.starts_with('+') || (cell.size() > 1 && cell[0] == '0' && cell[1] >= '0' && cell[1] <= '9');
}

/// Adds the columns that the first rows of the table's files have. `time_name` may name a column that is to be
/// read as a timestamp, whatever it looks like.
void infer_columns(Table& table, const std::string& time_name, const Deployment& deployment);

/// Adds the fields of the latest Avro schema of the table's values.
void add_registry_columns(Table& table, const Deployment& deployment);

/// Returns which of an inferred row's fields a name stands for. `all` has the names of the same record. A name that
/// differs only in its case is the same field, unless the record has both.
[[nodiscard]] std::optional<std::size_t> position_of_field(const DataType& row, const std::string& name,
                                                           std::span<const std::string> all);

/// Returns the end of the message for a value that does not fit its inferred column.
[[nodiscard]] std::string advise_declaring(const Table& table);

}  // namespace millrace::detail::sql
