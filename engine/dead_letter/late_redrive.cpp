#include <millrace/engine/dead_letter/late_redrive.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/engine/context/rethrow.hpp>
#include <millrace/engine/dead_letter/savepoint.hpp>
#include <millrace/engine/io/partitioner.hpp>
#include <millrace/engine/io/task_count.hpp>

namespace millrace::detail {
namespace {

// Returns the lateness filter that the records at `node` have passed, if they are still on their way to its window or
// join.
std::optional<std::size_t> lateness_filter_before(const Graph& graph, std::size_t node) {
  for (;;) {
    const auto* repartition = std::get_if<RepartitionNode>(&graph.nodes[node].role);
    if (repartition == nullptr && graph.nodes[node].inputs.size() != 1) return std::nullopt;
    const Edge edge = repartition != nullptr ? Edge{repartition->writer} : graph.nodes[node].inputs.front();
    node = edge.from;
    const OperatorNode* op = graph.nodes[node].as_operator();
    if (op != nullptr && op->judges_lateness) return edge.output == 0 ? std::optional(node) : std::nullopt;
    if (op != nullptr && !op->keeps_values) return std::nullopt;
  }
}

bool feeds_late(const Graph& graph, std::size_t filter_index) {
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    return std::ranges::any_of(node.inputs,
                               [&](const Edge& edge) { return edge.from == filter_index && edge.output == 1; });
  });
}

std::optional<std::size_t> node_at(const Plan& plan, const DeadLetter::Place& place) {
  if (place.is_store) return plan.node_of_store(place.name);
  for (const Subtopology& subtopology : plan.subtopologies()) {
    const auto input = std::ranges::find(subtopology.inputs, place.name, &PlannedInput::topic);
    if (input != subtopology.inputs.end()) return input->node;
  }
  return std::nullopt;
}

// Returns the types of the keys and values at a repartition, or in a queue before a window.
std::pair<const ObjectType&, const ObjectType&> record_types_at(const Node& node) {
  const auto* repartition = std::get_if<RepartitionNode>(&node.role);
  const OperatorNode* op = node.as_operator();
  if (repartition != nullptr && !repartition->partials) return {*repartition->key_objects, *repartition->value_objects};
  if (op != nullptr && op->key_objects != nullptr) return {*op->key_objects, *op->value_objects};
  throw CannotRedrive("records no longer pass its place one by one");
}

// Operators after `late()` may rely on getting the record in the task that owns its key.
std::int32_t task_of_filter(const TaskContext& context, const Subtopology& home, const DeadLetter& dead_letter) {
  if (home.name == dead_letter.place.subtopology) return context.partition;
  const std::int32_t tasks = count_tasks(context.environment.topics, home, true);
  if (std::ranges::count(home.inputs, dead_letter.origin.topic, &PlannedInput::topic) > 0)
    return dead_letter.origin.partition % tasks;
  return partition_for(wire::Reader(stored_in(dead_letter)).bytes(), tasks);
}

void pass_toward_late(TaskContext& context, std::size_t node, std::size_t filter_index, DeadLetter dead_letter,
                      Time watermark) {
  const Plan& plan = context.environment.plan;
  const auto [keys, values] = record_types_at(plan.graph().nodes[node]);
  const RedrivenKeyedRecord record(keys, values, stored_in(dead_letter), watermark);
  pack_keyed(record.get(), keys.layout(), values.layout(), dead_letter.record->stored->data);
  dead_letter.place.input = to_late;
  dead_letter.error = "it is late";
  const Subtopology& home = plan.subtopology_of(filter_index);
  context.output(home.resent)
      .write({.value = to_json(dead_letter), .partition = task_of_filter(context, home, dead_letter)});
}

}  // namespace

bool redrive_if_late(TaskContext& context, std::size_t node, const DeadLetter& dead_letter, Time watermark) {
  const Graph& graph = context.environment.plan.graph();
  const std::optional<std::size_t> filter_index = lateness_filter_before(graph, node);
  if (!filter_index) return false;
  RecordInfo info = info_of_keyed(stored_in(dead_letter));
  info.watermark = watermark;
  bool is_on_time = false;
  Step on_time([&](const Record&, const Outlet&) { is_on_time = true; });
  Step late(
      [&](const Record&, const Outlet&) { pass_toward_late(context, node, *filter_index, dead_letter, watermark); });
  const OperatorNode& filter_node = graph.operator_at({*filter_index});
  const std::unique_ptr<Operator> filter = filter_node.definition->make(context, filter_node);
  filter->outlet(0).connect(on_time, 0);
  if (feeds_late(graph, *filter_index)) filter->outlet(1).connect(late, 0);
  filter->receive({info, nullptr, nullptr}, 0);
  return !is_on_time;
}

LateRedrive::LateRedrive(TaskContext& context, const DeadLetter& dead_letter, const Subtopology& subtopology)
    : context_(context), dead_letter_(dead_letter) {
  const Plan& plan = context.environment.plan;
  const std::optional<std::size_t> node = node_at(plan, dead_letter.place);
  const std::optional<std::size_t> filter_index = node ? lateness_filter_before(plan.graph(), *node) : std::nullopt;
  if (!filter_index || std::ranges::count(subtopology.nodes, *filter_index) == 0 ||
      !feeds_late(plan.graph(), *filter_index))
    throw CannotRedrive(fmt::format("it was late, and this program has no late() before '{}'", dead_letter.place.name));
  node_ = *node;
  filter_index_ = *filter_index;
}

void LateRedrive::send(const Outlet& late, Time watermark) const {
  const auto [keys, values] = record_types_at(context_.environment.plan.graph().nodes[node_]);
  RedrivenKeyedRecord record(keys, values, stored_in(dead_letter_),
                             std::max(watermark, info_of_keyed(stored_in(dead_letter_)).watermark));
  const auto deliver = [&](std::size_t /*number*/) {
    try {
      late.send(record.get());
    } catch (...) {
      rethrow_about("the record from " + name_record(record.info()),
                    RecordPlace{dead_letter_.place.name, dead_letter_.place.task});
    }
  };
  if (context_.savepoint == nullptr) return deliver(0);
  context_.savepoint->deliver(1, deliver, [&](std::size_t, const std::string& error) {
    rewrite_dead_letter(context_, filter_index_, dead_letter_, "was late, and failed on its way from late(): " + error);
  });
}

}  // namespace millrace::detail
