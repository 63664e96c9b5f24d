#pragma once

#include <millrace/engine/graph/graph.hpp>

namespace millrace::detail {

/// Whether a sink writes its records' keys, and their values, with the very bytes that their sources read.
struct PassThrough {
  bool keys = false;
  bool values = false;
};

/// `sink` is one of the graph's own nodes. Whatever a program's function returns counts as a new key or value.
[[nodiscard]] PassThrough pass_through_to(const Graph& graph, const OperatorNode& sink);

}  // namespace millrace::detail
