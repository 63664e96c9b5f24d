#pragma once

#include <string>
#include <vector>

#include <millrace/sql/operators/rows.hpp>

namespace millrace::detail::sql {

/// Sends only the rows that are left at the end of a replay. The input is a table's rows, or with `takes_changes`
/// changes. The results are in the order of `order`, and then of their keys.
Edge add_final_rows(Graph& graph, const KeyedRows& input, const std::string& name, bool takes_changes,
                    const std::vector<SortKey>& order);

}  // namespace millrace::detail::sql
