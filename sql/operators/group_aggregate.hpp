#pragma once

#include <millrace/sql/aggregates/accumulators.hpp>
#include <millrace/sql/operators/row_state.hpp>

namespace millrace::detail::sql {

/// Adds GROUP BY without a window. The input is changes. So is the output, whose rows have the keys and then a cell for
/// each call.
Edge add_group_aggregate(Graph& graph, const KeyedRows& input, const StateOptions& options,
                         const std::shared_ptr<const Accumulators>& accumulators);

}  // namespace millrace::detail::sql
