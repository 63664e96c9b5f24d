#pragma once

#include <optional>
#include <string>
#include <vector>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/operators/windows/grid.hpp>

namespace millrace::detail {

/// Tells a lateness filter which windows had closed before its task started.
///
/// A record's own watermark usually shows whether its windows have closed. It does not after a restart with a longer
/// `allowed_lateness`, or after an import. A window store in the same task can be asked what it has closed. For a store
/// behind a repartition, this class saves in the task's state how far the watermarks that the task has sent may have
/// closed that store's windows.
///
/// All times have the meaning that `WindowOperator::closed_to` gives them.
class ClosedWindows {
 public:
  /// `lateness_filter` must be a node of the plan's graph.
  ClosedWindows(TaskContext& context, const OperatorNode& lateness_filter, const WindowShape& shape);

  /// Call this after all the task's operators have been made, and before any of them has closed a window.
  [[nodiscard]] Time at_start() const;

  /// Saves how far this watermark closes the stores behind repartitions. Call this before each commit.
  void save(Time watermark);

  /// Saves `closed_to` in the state of a task that feeds the named store through a repartition.
  static void save(TaskState& state, const std::string& store, Time closed_to);

 private:
  TaskContext& context_;
  WindowShape shape_;
  std::optional<Grid> grid_;
  std::vector<std::size_t> local_nodes_;
  std::vector<std::string> remote_stores_;
  Time last_saved_ = time_before_all;
};

}  // namespace millrace::detail
