#include <millrace/engine/operators/layouts/find_layout.hpp>

#include <algorithm>

#include <millrace/engine/graph/stored_value.hpp>
#include <millrace/engine/operators/async/call_node.hpp>
#include <millrace/engine/operators/async/call_queue_layout.hpp>
#include <millrace/engine/operators/read_models/read_model_node.hpp>
#include <millrace/engine/operators/windows/nodes.hpp>
#include <millrace/engine/operators/windows/window_layout.hpp>

namespace millrace::detail {
namespace {

// The parts are those of engine/operators/read_models/read_model_node.cpp. All rows of a savepoint are committed, so
// their earlier versions are not needed.
void move_waiting_rows(StoreMove& move) {
  const auto count_of = [](std::int32_t task) { return "rows of " + std::to_string(task); };
  move.scan(waiting_rows_part, "", [&](std::string_view key, std::string_view value) {
    const std::int32_t task = move.task_for(key);
    if (!move.new_entry(task, waiting_rows_part, key)) ++move.counter(count_of(task));
    put_if_higher(move, task, waiting_rows_part, key, value);
  });
  move.scan('p', "", [&](std::string_view key, std::string_view value) {
    const StoredValue counts(value);
    std::int64_t& version = move.counter("last version");
    version = std::max(version, counts.marks[0]);
    for (std::int32_t task = 0; task < move.new_tasks(); ++task)
      move.put(task, 'p', key, entry_value({version, move.counter(count_of(task))}, counts.object));
  });
}

StateLayout read_model_layout(const Graph& graph, const OperatorNode& node, const ReadModelNode& model) {
  StateLayout layout{
      .keys = &model.keys, .rules = {{{waiting_rows_part, 'e', 'p'}, move_waiting_rows}}, .fits_any_task = true};
  // The row of a window is in the task of the window's key, with which the row's key starts.
  const OperatorNode* feeder = &node;
  do {
    feeder = graph.nodes[graph.nodes[feeder->index].inputs.front().from].as_operator();
  } while (feeder != nullptr && feeder->stores.empty() && !feeder->rekeys);
  if (feeder != nullptr && feeder->defined_as<WindowsDefinition>() != nullptr)
    layout.keys = window_layout(*feeder).keys;
  return layout;
}

}  // namespace

std::optional<StateLayout> find_layout(const Graph& graph, const OperatorNode& node, const StoreDescription& store) {
  if (node.defined_as<WindowsDefinition>() != nullptr) return window_layout(node);
  if (const ReadModelNode* model = read_model_of(node)) return read_model_layout(graph, node, *model);
  if (const auto* definition = node.defined_as<AsyncDefinition>()) return call_queue_layout(definition->calls.keys);
  return attached_layout(graph, node, store);
}

}  // namespace millrace::detail
