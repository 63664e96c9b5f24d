#pragma once

#include <millrace/engine/graph/graph.hpp>

namespace millrace::detail {

/// Returns the graph for a replay with `--from` and `--to`. A filter before each sink passes only the results that lie
/// wholly within the range, and each source's `needed` says which records those results depend on.
///
/// Results are selected at the sinks and not where they are made, because a window that starts before `from` may feed a
/// later window that lies within the range.
[[nodiscard]] Graph select_range(const Graph& graph, Time from, Time to);

}  // namespace millrace::detail
