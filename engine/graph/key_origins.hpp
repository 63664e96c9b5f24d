#pragma once

#include <vector>

#include <millrace/engine/graph/graph.hpp>

namespace millrace::detail {

/// The nodes that have given the records at `edge` their keys: sources, and operators that change keys.
[[nodiscard]] std::vector<const Node*> key_origins(const Graph& graph, Edge edge);

}  // namespace millrace::detail
