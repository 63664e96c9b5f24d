#include <millrace/engine/graph/key_origins.hpp>

#include <set>

namespace millrace::detail {

std::vector<const Node*> key_origins(const Graph& graph, Edge edge) {
  std::vector<const Node*> origins;
  // Every node comes after those that feed it, so taking the last first visits each once.
  for (std::set<std::size_t> pending{edge.from}; !pending.empty();) {
    const Node& node = graph.nodes[pending.extract(std::prev(pending.end())).value()];
    const auto* op = std::get_if<OperatorNode>(&node.role);
    if (const auto* repartition = std::get_if<RepartitionNode>(&node.role)) {
      pending.insert(repartition->writer);
    } else if (op == nullptr || op->rekeys) {
      origins.push_back(&node);
    } else if (op->keeps_left_keys) {
      pending.insert(node.inputs.front().from);
    } else {
      for (const Edge& input : node.inputs) pending.insert(input.from);
    }
  }
  return origins;
}

}  // namespace millrace::detail
