#pragma once
#include <millrace/engine/operators/windows/nodes.hpp>

namespace millrace::detail {

/// A window's result has one time, its last millisecond, so further windows take it whole or not at all. Throws
/// `SetupError` if a window that feeds `outer`, at `node`, can lie partly within one of its windows, as UTC's hours do
/// with days in India.
void refuse_straddling_windows(const Graph& graph, std::size_t node, const WindowedAggregate& outer);

/// Exempts the results of a node that `add_windows` made.
void assign_results_by_end(Graph& graph, Edge windows);

}  // namespace millrace::detail
