#include <millrace/engine/graph/graph.hpp>

#include <set>

#include <millrace/engine/graph/packed_record.hpp>

namespace millrace::detail {
namespace {

class Branch final : public Operator {
 public:
  Branch(std::size_t outputs, std::function<int(const Record&)> choose)
      : Operator(outputs), choose_(std::move(choose)) {}
  void receive(const Record& record, int /*input*/) override { outlet(choose_(record)).send(record); }

 private:
  std::function<int(const Record&)> choose_;
};

// The same record may arrive by several inputs, so each copy gets an origin of its own.
class Merge final : public Operator {
 public:
  void receive(const Record& record, int input) override {
    outlet().send({branched(record.info, input, branch_), record.key, record.value});
  }

  // The records of a batch have all come the same way, so they can share one `branch_`.
  void receive_batch(Records records, int input) override {
    const std::string_view branch = branched(records.front().info, input, branch_).origin.branch;
    send_transformed(records, outlet(), [&](const Record& record, BatchBuilder& batch) {
      const auto on_branch = [&] {
        RecordInfo info = record.info;
        info.origin.branch = branch;
        return info;
      };
      batch.add(on_branch, record.key, record.value);
    });
  }

 private:
  std::string branch_;
};

template <class AnyStep>
OperatorNode step_node(typename AnyStep::Function function, StepTraits traits) {
  auto make = [function = std::move(function)](TaskContext&, const OperatorNode&) {
    return std::make_unique<AnyStep>(function);
  };
  return {.definition = define_operator(std::move(make)), .rekeys = traits.rekeys, .keeps_values = traits.keeps_values};
}

}  // namespace

Edge Graph::add(Node node) {
  if (auto* op = std::get_if<OperatorNode>(&node.role)) op->index = nodes.size();
  nodes.push_back(std::move(node));
  return {.from = nodes.size() - 1};
}

Edge Graph::add_step(std::string label, Edge input, Step::Function function, StepTraits traits) {
  return add({std::move(label), {input}, step_node<Step>(std::move(function), traits)});
}

Edge Graph::add_batch_step(std::string label, Edge input, BatchStep::Function function, StepTraits traits) {
  return add({std::move(label), {input}, step_node<BatchStep>(std::move(function), traits)});
}

Graph Graph::rewritten(const std::function<Edge(Graph&, Node, std::size_t)>& copy) const {
  Graph made;
  std::vector<Edge> new_edges;
  for (Node node : nodes) {
    for (Edge& edge : node.inputs) edge = {new_edges[edge.from].from, new_edges[edge.from].output + edge.output};
    if (auto* repartition = std::get_if<RepartitionNode>(&node.role))
      repartition->writer = new_edges[repartition->writer].from;
    new_edges.push_back(copy(made, std::move(node), new_edges.size()));
  }
  return made;
}

Edge Graph::add_branch(Edge input, std::size_t outputs, std::function<int(const Record&)> choose) {
  auto make = [outputs, choose = std::move(choose)](TaskContext&, const OperatorNode&) {
    return std::make_unique<Branch>(outputs, choose);
  };
  return add({"branch", {input}, OperatorNode{.definition = define_operator(std::move(make)), .keeps_values = true}});
}

Edge Graph::add_merge(std::vector<Edge> inputs) {
  auto make = [](TaskContext&, const OperatorNode&) { return std::make_unique<Merge>(); };
  return add({"merge", std::move(inputs), OperatorNode{.definition = define_operator(make), .keeps_values = true}});
}

std::vector<const OperatorNode*> Graph::operators() const {
  std::vector<const OperatorNode*> found;
  for (const Node& node : nodes) {
    if (const OperatorNode* op = node.as_operator()) found.push_back(op);
  }
  return found;
}

std::vector<const SourceNode*> Graph::sources() const {
  std::vector<const SourceNode*> found;
  for (const Node& node : nodes) {
    if (const auto* source = std::get_if<SourceNode>(&node.role)) found.push_back(source);
  }
  return found;
}

std::vector<const Node*> Graph::origins_of(std::size_t start,
                                           const std::function<Follow(const OperatorNode&)>& follow) const {
  std::vector<const Node*> origins;
  // Every node comes after the nodes that feed it, so taking the last one first visits each node once.
  for (std::set<std::size_t> pending{start}; !pending.empty();) {
    const Node& node = nodes[pending.extract(std::prev(pending.end())).value()];
    const Follow followed = node.as_operator() != nullptr ? follow(*node.as_operator()) : Follow::none;
    if (const auto* repartition = std::get_if<RepartitionNode>(&node.role)) {
      pending.insert(repartition->writer);
    } else if (followed == Follow::none) {
      origins.push_back(&node);
    } else if (followed == Follow::first_input) {
      pending.insert(node.inputs.front().from);
    } else {
      for (const Edge& input : node.inputs) pending.insert(input.from);
    }
  }
  return origins;
}

const Node* Graph::first_untransferable() const {
  for (const Node& node : nodes) {
    const OperatorNode* op = node.as_operator();
    if (op == nullptr || op->sink) continue;
    if (node.inputs.size() > 1 || (!op->stores.empty() && !op->definition->transfer(*op))) return &node;
  }
  return nullptr;
}

std::vector<const Node*> key_origins(const Graph& graph, Edge edge) {
  return graph.origins_of(edge.from, [](const OperatorNode& op) {
    if (op.rekeys) return Graph::Follow::none;
    return op.keeps_left_keys ? Graph::Follow::first_input : Graph::Follow::all_inputs;
  });
}

}  // namespace millrace::detail
