#pragma once

#include <millrace/engine/graph/graph.hpp>

namespace millrace::detail {

/// Returns the event time of the result of a window with this end. The node must be a windowed aggregate.
[[nodiscard]] Time result_time(const OperatorNode& node, Time end);

/// Whether the node is a windowed aggregate in which a key's windows with one start can have several ends.
[[nodiscard]] bool has_growing_windows(const OperatorNode& node);

/// Returns a bound on how much later a result of the node can be than the records in it. It is zero for a node that is
/// no windowed aggregate.
[[nodiscard]] Duration longest_window(const OperatorNode& node);

}  // namespace millrace::detail
