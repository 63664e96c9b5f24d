#include <millrace/app/http/outputs.hpp>

#include <algorithm>
#include <numeric>

namespace millrace::detail {
namespace {

// The first output of a node that judges lateness has the records that are on time, and its others the late ones.
bool gets_only_late_records(const Graph& graph, std::size_t index) {
  const Node& node = graph.nodes[index];
  if (const auto* repartition = std::get_if<RepartitionNode>(&node.role))
    return gets_only_late_records(graph, repartition->writer);
  return !node.inputs.empty() && std::ranges::all_of(node.inputs, [&](const Edge& edge) {
    const OperatorNode* feeder = graph.nodes[edge.from].as_operator();
    if (feeder != nullptr && feeder->judges_lateness && edge.output > 0) return true;
    return (feeder == nullptr || feeder->stores.empty()) && gets_only_late_records(graph, edge.from);
  });
}

std::optional<std::string> zone_before(const Plan& plan, std::size_t sink) {
  std::optional<std::string> nearest;
  for (const std::size_t index : plan.upstream_of(sink)) {
    const OperatorNode* op = plan.graph().nodes[index].as_operator();
    if (op == nullptr || op->stores.empty()) continue;
    if (std::optional<std::string> zone = zone_of(op->stores.front())) nearest = std::move(zone);
  }
  return nearest;
}

}  // namespace

std::vector<OutputView> list_outputs(const Plan& plan) {
  std::vector<OutputView> outputs;
  for (const OperatorNode* op : plan.graph().operators()) {
    if (!op->sink || op->sink->topic.empty()) continue;
    auto output = std::ranges::find(outputs, op->sink->topic, &OutputView::topic);
    if (output == outputs.end()) output = outputs.insert(output, {op->sink->topic, true, zone_before(plan, op->index)});
    output->late = output->late && gets_only_late_records(plan.graph(), op->index);
  }
  return outputs;
}

std::uint64_t count_results(const Plan& plan, const Report& report) {
  std::uint64_t count = 0;
  for (const OperatorNode* op : plan.graph().operators()) {
    if (op->sink && op->index < report.edges.size() && !gets_only_late_records(plan.graph(), op->index))
      count = std::reduce(report.edges[op->index].begin(), report.edges[op->index].end(), count);
  }
  return count;
}

// A signature's texts never change. That of a window with a zone has words such as "days in Europe/Berlin".
std::optional<std::string> zone_of(const StoreDescription& store) {
  const auto window = store.signature.parameters.find("window");
  if (window == store.signature.parameters.end()) return std::nullopt;
  constexpr std::string_view before_zone = "s in ";
  const std::size_t found = window->second.find(before_zone);
  if (found == std::string::npos) return std::nullopt;
  const std::string rest = window->second.substr(found + before_zone.size());
  return rest.substr(0, rest.find_first_of(" ,"));
}

}  // namespace millrace::detail
