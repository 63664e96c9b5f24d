#include <millrace/engine/operators/sinks/pass_through.hpp>

#include <algorithm>
#include <set>

#include <millrace/engine/graph/key_origins.hpp>

namespace millrace::detail {
namespace {

bool carries_raw_values(const Graph& graph, Edge edge) {
  // Every node comes after those that feed it, so taking the last first visits each once.
  for (std::set<std::size_t> pending{edge.from}; !pending.empty();) {
    const Node& node = graph.nodes[pending.extract(std::prev(pending.end())).value()];
    if (const auto* source = std::get_if<SourceNode>(&node.role)) {
      if (!source->schemas.has_raw_values) return false;
    } else if (const auto* repartition = std::get_if<RepartitionNode>(&node.role)) {
      pending.insert(repartition->writer);
    } else if (std::get<OperatorNode>(node.role).keeps_values) {
      for (const Edge& input : node.inputs) pending.insert(input.from);
    } else {
      return false;
    }
  }
  return true;
}

bool carries_raw_keys(const Graph& graph, Edge edge) {
  return std::ranges::all_of(key_origins(graph, edge), [](const Node* origin) {
    const auto* source = std::get_if<SourceNode>(&origin->role);
    return source != nullptr && source->keys == SourceNode::Keys::own && source->schemas.has_raw_keys;
  });
}

}  // namespace

PassThrough pass_through_to(const Graph& graph, const OperatorNode& sink) {
  PassThrough found{sink.sink->schemas.has_raw_keys, sink.sink->schemas.has_raw_values};
  for (const Edge& input : graph.nodes[sink.index].inputs) {
    found.keys = found.keys && carries_raw_keys(graph, input);
    found.values = found.values && carries_raw_values(graph, input);
  }
  return found;
}

}  // namespace millrace::detail
