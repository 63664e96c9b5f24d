#include <millrace/engine/dead_letter/late_redrive.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/engine/context/rethrow.hpp>
#include <millrace/engine/dead_letter/savepoint.hpp>
#include <millrace/engine/io/partitioner.hpp>
#include <millrace/engine/operators/windows/lateness_filter.hpp>
#include <millrace/engine/runtime/task.hpp>

namespace millrace::detail {
namespace {

// The node that has admitted the records at `node`, if they are still on their way to its window or join.
std::optional<std::size_t> judge_before(const Graph& graph, std::size_t node) {
  for (;;) {
    const auto* repartition = std::get_if<RepartitionNode>(&graph.nodes[node].role);
    if (repartition == nullptr && graph.nodes[node].inputs.size() != 1) return std::nullopt;
    const Edge edge = repartition != nullptr ? Edge{repartition->writer} : graph.nodes[node].inputs.front();
    node = edge.from;
    const auto* op = std::get_if<OperatorNode>(&graph.nodes[node].role);
    if (op != nullptr && op->windows) return std::nullopt;
    if (op != nullptr && op->admits) return edge.output == 0 ? std::optional(node) : std::nullopt;
  }
}

bool feeds_late(const Graph& graph, std::size_t judge) {
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    return std::ranges::any_of(node.inputs, [&](const Edge& edge) { return edge.from == judge && edge.output == 1; });
  });
}

std::optional<std::size_t> node_at(const Plan& plan, const Letter::Place& place) {
  if (place.is_store) return node_of_store(plan, place.name);
  for (const Subtopology& subtopology : plan.subtopologies()) {
    const auto input = std::ranges::find(subtopology.inputs, place.name, &PlannedInput::topic);
    if (input != subtopology.inputs.end()) return input->node;
  }
  return std::nullopt;
}

// Of the records at a repartition, or in a queue before a window.
std::pair<const ObjectType&, const ObjectType&> record_types_at(const Node& node) {
  const auto* repartition = std::get_if<RepartitionNode>(&node.role);
  const auto* op = std::get_if<OperatorNode>(&node.role);
  if (repartition != nullptr && !repartition->partials) return {*repartition->key_objects, *repartition->value_objects};
  if (op != nullptr && op->key_objects != nullptr) return {*op->key_objects, *op->value_objects};
  throw UnfitLetter("records no longer pass its place one by one");
}

// What follows `late()` may count on finding the record in the task that has its key.
std::int32_t task_of_judge(const TaskContext& context, const Subtopology& home, const Letter& letter) {
  if (home.name == letter.place.subtopology) return context.partition;
  const std::int32_t tasks = count_tasks(context.environment.topics, home, true);
  if (std::ranges::count(home.inputs, letter.origin.topic, &PlannedInput::topic) > 0)
    return letter.origin.partition % tasks;
  return partition_for(wire::Reader(stored_in(letter)).bytes(), tasks);
}

void pass_toward_late(TaskContext& context, std::size_t node, std::size_t judge, Letter letter, Time w) {
  const Plan& plan = context.environment.plan;
  const auto [keys, values] = record_types_at(plan.graph().nodes[node]);
  const ReturnedKeyed record(keys, values, stored_in(letter), w);
  pack_keyed(record.get(), keys.layout(), values.layout(), letter.record->stored->data);
  letter.place.input = to_late;
  letter.error = "it is late";
  const Subtopology& home = subtopology_of(plan, judge);
  context.output(home.resent).write({.value = to_json(letter), .partition = task_of_judge(context, home, letter)});
}

}  // namespace

bool returns_late(TaskContext& context, std::size_t node, const Letter& letter, Time w) {
  const Graph& graph = context.environment.plan.graph();
  const std::optional<std::size_t> judge = judge_before(graph, node);
  if (!judge) return false;
  RecordInfo info = info_of_keyed(stored_in(letter));
  info.watermark = w;
  bool admitted = false;
  Step on_time([&](const Record&, const Outlet&) { admitted = true; });
  Step late([&](const Record&, const Outlet&) { pass_toward_late(context, node, *judge, letter, w); });
  Admission admission(context, *std::get<OperatorNode>(graph.nodes[*judge].role).admits);
  admission.outlet(0).connect(on_time, 0);
  if (feeds_late(graph, *judge)) admission.outlet(1).connect(late, 0);
  admission.receive({info, nullptr, nullptr}, 0);
  return !admitted;
}

LateLetter::LateLetter(TaskContext& context, const Letter& letter, const Subtopology& subtopology)
    : context_(context), letter_(letter) {
  const Plan& plan = context.environment.plan;
  const std::optional<std::size_t> node = node_at(plan, letter.place);
  const std::optional<std::size_t> judge = node ? judge_before(plan.graph(), *node) : std::nullopt;
  if (!judge || std::ranges::count(subtopology.nodes, *judge) == 0 || !feeds_late(plan.graph(), *judge))
    throw UnfitLetter(fmt::format("it was late, and this program has no late() before '{}'", letter.place.name));
  node_ = *node;
  judge_ = *judge;
  place_of_judge_ = std::ranges::find(subtopology.nodes, judge_) - subtopology.nodes.begin();
}

void LateLetter::send(const Outlet& late, Time w) const {
  const auto [keys, values] = record_types_at(context_.environment.plan.graph().nodes[node_]);
  ReturnedKeyed record(keys, values, stored_in(letter_), std::max(w, info_of_keyed(stored_in(letter_)).watermark));
  const auto deliver = [&](std::size_t /*number*/) {
    try {
      late.send(record.get());
    } catch (...) {
      rethrow_about("the record from " + name_record(record.info()),
                    RecordPlace{letter_.place.name, letter_.place.task});
    }
  };
  if (context_.guard == nullptr) return deliver(0);
  context_.guard->deliver(1, deliver, [&](std::size_t, const std::string& error) {
    post_again(context_, judge_, letter_, "was late, and failed on its way from late(): " + error);
  });
}

}  // namespace millrace::detail
