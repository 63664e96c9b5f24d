#pragma once

#include <millrace/engine/graph/graph.hpp>

namespace millrace::detail {

/// Returns the event time of the result of a window with this end. The node must be a windowed aggregate.
[[nodiscard]] Time result_time(const OperatorNode& node, Time end);

/// What the windows that feed some nodes have in common.
struct UpstreamWindows {
  /// Takes account of a node, which need not be a windowed aggregate.
  void add(const OperatorNode& node);

  bool has_sessions = false;
  bool cumulates = false;
  /// No result is later than its records by more than this.
  Duration longest{};
};

}  // namespace millrace::detail
