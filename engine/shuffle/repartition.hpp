#pragma once

#include <functional>
#include <string>

#include <millrace/engine/graph/graph.hpp>

namespace millrace::detail {

/// A repartition topic that carries whole records.
struct Repartition {
  std::string name;
  const ObjectType& keys;
  const ObjectType& values;
  RepartitionNode::Use use = RepartitionNode::Use::where_needed;
  std::int32_t partitions = 0;
  /// If it is set, it chooses each record's partition, in place of the hash of the key.
  std::function<std::int32_t(const Record&, std::int32_t partitions)> partitioner;
};

/// Adds the nodes that write and read the repartition topic, and returns the output of the reading node.
Edge add_repartition(Graph& graph, Edge input, const Repartition& repartition);

}  // namespace millrace::detail
