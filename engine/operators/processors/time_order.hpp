#pragma once

#include <string>

#include <millrace/engine/graph/graph.hpp>

namespace millrace::detail {

/// Adds a node that passes records on in the order of their effective times, and then of their origins. With `as_rows`,
/// the records of one key from one partition keep their order.
Edge add_time_order(Graph& graph, Edge input, const std::string& name, const ObjectType& keys, const ObjectType& values,
                    bool as_rows);

}  // namespace millrace::detail
