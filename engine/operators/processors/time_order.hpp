#pragma once

#include <string>

#include <millrace/engine/graph/graph.hpp>

namespace millrace::detail {

/// Adds a node that passes records on in the order of the times at which they act, then of their origins. With
/// `as_rows`, a key's records from one partition keep their order.
Edge add_time_order(Graph& graph, Edge input, const std::string& name, const ObjectType& keys, const ObjectType& values,
                    bool as_rows);

}  // namespace millrace::detail
