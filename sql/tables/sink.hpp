#pragma once

#include <millrace/sql/tables/table.hpp>

namespace millrace::detail::sql {

/// Writes rows that have a cell for each of the table's columns, which must all be physical. With `is_keyed`, the
/// records are a table's rows, whose keys have the cells of the primary key. Throws `SetupError`.
void add_table_sink(Graph& graph, Edge input, const Table& table, bool is_keyed, Deployment& deployment);

}  // namespace millrace::detail::sql
