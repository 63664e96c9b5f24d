#include <millrace/engine/operators/sinks/pass_through.hpp>

#include <algorithm>

namespace millrace::detail {
namespace {

bool carries_raw_values(const Graph& graph, Edge edge) {
  const auto follow = [](const OperatorNode& op) {
    return op.keeps_values ? Graph::Follow::all_inputs : Graph::Follow::none;
  };
  return std::ranges::all_of(graph.origins_of(edge.from, follow), [](const Node* origin) {
    const auto* source = std::get_if<SourceNode>(&origin->role);
    return source != nullptr && source->schemas.has_raw_values;
  });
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
