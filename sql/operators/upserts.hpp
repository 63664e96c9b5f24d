#pragma once

#include <millrace/sql/operators/row_state.hpp>

/// Conversions between changes and a table's rows, which replace or delete the row of their key.
namespace millrace::detail::sql {

/// Splits each of Debezium's changes into the removal of its old row and the addition of its new one.
Edge add_change_splitter(Graph& graph, Edge input, std::size_t width);

/// Turns a table's rows into changes. It stores the rows, in order to know what each one replaces.
Edge add_changes_of_table(Graph& graph, const KeyedRows& table, const std::string& name);

/// Turns changes into a table's rows, if each key has at most one row at a time, and one task makes all its changes.
Edge add_upserts_of_unique_rows(Graph& graph, const KeyedRows& changes);

/// Turns any changes into a table's rows. Of several rows with one key, the table has the latest.
Edge add_upserts(Graph& graph, const KeyedRows& changes, const StateOptions& options);

}  // namespace millrace::detail::sql
