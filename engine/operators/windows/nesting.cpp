
#include <fmt/format.h>

#include <millrace/core/error.hpp>
#include <millrace/engine/operators/windows/grid.hpp>
#include <millrace/engine/operators/windows/nodes.hpp>

namespace millrace::detail {
namespace {

// Time zones change their offsets, and a replay may read old records, so days are compared over all these years.
constexpr Time first_day_compared = std::chrono::sys_days(std::chrono::year(2000) / 1 / 1);
constexpr Time last_day_compared = std::chrono::sys_days(std::chrono::year(2040) / 1 / 1);

// Returns the windowed aggregates whose results reach a node with their times unchanged, and through no other windows.
std::vector<const WindowedAggregate*> windows_feeding(const Graph& graph, std::size_t outer) {
  const auto follow = [outer](const OperatorNode& op) {
    if (op.index != outer && op.defined_as<WindowsDefinition>() != nullptr) return Graph::Follow::none;
    return op.timed_by_first ? Graph::Follow::first_input : Graph::Follow::all_inputs;
  };
  std::vector<const WindowedAggregate*> found;
  for (const Node* origin : graph.origins_of(outer, follow)) {
    if (const OperatorNode* op = origin->as_operator())
      found.push_back(&op->defined_as<WindowsDefinition>()->aggregate);
  }
  return found;
}

// Returns a start or an end of an `outer` window that falls inside an `inner` window, if there is one. The inner
// windows must not overlap.
std::optional<Time> bound_within(const WindowShape& inner, const WindowShape& outer) {
  const Grid small(inner);
  const Grid large(outer);
  const bool has_days = inner.zone != nullptr || outer.zone != nullptr;
  std::int64_t start = large.start_before(millis(first_day_compared));
  // Unless days are involved, all later windows line up if two in a row do.
  for (int tried = 0; tried < 2 || (has_days && start < millis(last_day_compared)); ++tried) {
    for (const std::int64_t bound : {start, large.end_of(start)}) {
      if (small.start_before(bound) != bound) return time_at(bound);
    }
    start = large.next(large.cumulates ? large.steps_around(start).last : start);
  }
  return std::nullopt;
}

// Hopping, cumulating, session and sliding windows cannot be lined up with other windows. Their results are treated as
// events, each of which counts at its own time.
bool could_line_up(const WindowShape& inner, const WindowShape& outer) {
  return inner.on_grid() && inner.hop == inner.size && !inner.cumulates() && outer.on_grid();
}

}  // namespace

// A window's result has one time, the window's last millisecond, so a later window takes all of the result or none of
// it. This refuses a topology in which a window can lie partly inside a window that it feeds, as UTC hours do with days
// in India.
void WindowsDefinition::check(const Graph& graph, const OperatorNode& node) const {
  for (const WindowedAggregate* inner : windows_feeding(graph, node.index)) {
    if (inner->assigned_by_end || !could_line_up(inner->shape, aggregate.shape)) continue;
    const std::optional<Time> bound = bound_within(inner->shape, aggregate.shape);
    if (!bound) continue;
    throw SetupError(fmt::format(
        "the windows of '{0}' ({1}) feed those of '{2}' ({3}), one of which begins or ends at {4}, in the middle of "
        "one of the first. Records would count in the wrong window. Line the windows up by their size or their "
        "offset. Or, if each result is to count wholly where it ends, call assign_by_end() on '{0}'",
        inner->name, describe(inner->shape), aggregate.name, describe(aggregate.shape), to_string(*bound)));
  }
}

void assign_results_by_end(Graph& graph, Edge windows) {
  OperatorNode& node = graph.operator_at(windows);
  WindowedAggregate changed = node.defined_as<WindowsDefinition>()->aggregate;
  changed.assigned_by_end = true;
  node.definition = std::make_shared<WindowsDefinition>(std::move(changed));
}

}  // namespace millrace::detail
