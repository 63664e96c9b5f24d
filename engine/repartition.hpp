#pragma once

#include <string>

#include <millrace/engine/graph.hpp>

namespace millrace::detail {

/// Adds the two ends of a repartition topic that carries whole records, and returns the reading end.
Edge add_repartition(Graph& graph, Edge input, const std::string& name, const ObjectType& keys,
                     const ObjectType& values);

}  // namespace millrace::detail
