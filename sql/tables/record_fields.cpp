#include <millrace/sql/tables/record_fields.hpp>

#include <algorithm>

namespace millrace::detail::sql {

std::vector<RecordField> key_fields_of(const Table& table) {
  std::vector<RecordField> fields;
  for (const std::size_t index : table.key_columns) {
    const TableColumn& column = table.columns[index];
    fields.push_back({column.name.substr(table.key_prefix.size()), column.type, index});
  }
  return fields;
}

std::vector<RecordField> value_fields_of(const Table& table) {
  std::vector<RecordField> fields;
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    const bool is_only_in_key = !table.value_has_key_columns && std::ranges::count(table.key_columns, index) > 0;
    const TableColumn& column = table.columns[index];
    if (column.is_physical()) fields.push_back({column.name, column.type, index, true, is_only_in_key});
  }
  return fields;
}

}  // namespace millrace::detail::sql
