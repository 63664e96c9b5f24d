// Part 'C' of the store without a name has an entry for each window store that the task feeds through a repartition.
// The key is that store's name, and the first mark is the time up to which its windows may have closed.
#include <millrace/engine/operators/windows/closed_windows.hpp>

#include <algorithm>

#include <millrace/engine/operators/windows/nodes.hpp>
#include <millrace/engine/operators/windows/window_store.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {
namespace {

Store& closed_times(TaskState& state) { return state.open("", 'C', object_type<std::monostate>()); }

struct PathToFilter {
  const OperatorNode* lateness_filter = nullptr;
  bool crosses_repartition = false;
};

// Only nodes with one input lie between a window store and its lateness filter.
PathToFilter path_to_filter(const Graph& graph, std::size_t node) {
  PathToFilter path;
  while (path.lateness_filter == nullptr) {
    const auto* repartition = std::get_if<RepartitionNode>(&graph.nodes[node].role);
    path.crosses_repartition |= repartition != nullptr;
    node = repartition != nullptr ? repartition->writer : graph.nodes[node].inputs.at(0).from;
    const OperatorNode* op = graph.nodes[node].as_operator();
    if (op != nullptr && op->judges_lateness) path.lateness_filter = op;
  }
  return path;
}

}  // namespace

ClosedWindows::ClosedWindows(TaskContext& context, const OperatorNode& lateness_filter, const WindowShape& shape)
    : context_(context), shape_(shape) {
  if (!context.environment.live()) return;
  if (shape_.on_grid()) grid_.emplace(shape_);
  const Graph& graph = context.environment.plan.graph();
  for (const OperatorNode* op : graph.operators()) {
    if (op->defined_as<WindowsDefinition>() == nullptr) continue;
    const PathToFilter path = path_to_filter(graph, op->index);
    if (path.lateness_filter != &lateness_filter) continue;
    path.crosses_repartition ? remote_stores_.push_back(op->stores.front().name) : local_nodes_.push_back(op->index);
  }
}

Time ClosedWindows::at_start() const {
  Time closed_to = time_before_all;
  for (const std::size_t node : local_nodes_)
    closed_to = std::max(closed_to, static_cast<WindowOperator&>(context_.operator_at(node)).closed_to());
  for (const std::string& store : remote_stores_) {
    if (const Entry* saved = closed_times(context_.state).find(store))
      closed_to = std::max(closed_to, time_at(saved->marks[0]));
  }
  return closed_to;
}

void ClosedWindows::save(Time watermark) {
  Time closed_to = held_back(watermark, shape_.lateness);
  if (remote_stores_.empty() || !within_limit(closed_to)) return;
  // Round down to the end of a window, so that most commits need not write the entry.
  if (grid_) closed_to = time_at(grid_->end_of(grid_->start_before(grid_->first_ending_after(closed_to) - 1)));
  if (closed_to <= last_saved_) return;
  last_saved_ = closed_to;
  for (const std::string& store : remote_stores_) save(context_.state, store, closed_to);
}

void ClosedWindows::save(TaskState& state, const std::string& store, Time closed_to) {
  Store& times = closed_times(state);
  const Entry* saved = times.find(store);
  if (saved == nullptr || saved->marks[0] < millis(closed_to)) times.update(store).marks[0] = millis(closed_to);
}

}  // namespace millrace::detail
