#pragma once

#include <millrace/sql/planner/relation.hpp>

namespace millrace::detail::sql {

/// Throws `SetupError` if the query compares the results of SEAL, which differ at each call, or seals a value that a
/// table's store has already kept as plain text. `key` lists the columns that become the key of the table it writes.
void check_sealing(const Relation& relation, const ColumnList& key = {});

}  // namespace millrace::detail::sql
