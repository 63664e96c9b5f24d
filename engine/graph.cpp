#include <millrace/engine/graph.hpp>

namespace millrace::detail {

Edge Graph::add(Node node) {
  nodes.push_back(std::move(node));
  return {.from = nodes.size() - 1};
}

Edge Graph::add_step(std::string label, Edge input, Step::Function function, bool rekeys) {
  auto make = [function = std::move(function)](TaskContext&, const OperatorNode&) {
    return std::make_unique<Step>(function);
  };
  return add({std::move(label), {input}, OperatorNode{.make = std::move(make), .rekeys = rekeys}});
}

}  // namespace millrace::detail
