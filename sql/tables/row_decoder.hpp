#pragma once

#include <millrace/sql/tables/table.hpp>

namespace millrace::detail::sql {

/// Makes a source decode the table's `used` columns into rows that have a cell for each of the table's columns. The
/// record's time is that in `time_column`, if there is one. Throws `SetupError`.
///
/// What the records are depends on the table:
///
///   its rows change, and it has a primary key   a table's rows, whose keys have the key's cells
///   its rows change, and it has none            the old row and the new one, each followed by whether it exists
///   any other                                   rows
void set_row_decoder(SourceNode& source, const Table& table, const ColumnSet& used,
                     std::optional<std::size_t> time_column, const Deployment& deployment);

/// The type in which a kind of metadata comes.
[[nodiscard]] DataType type_of_metadata(Metadata metadata);

}  // namespace millrace::detail::sql
