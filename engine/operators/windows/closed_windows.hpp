#pragma once

#include <optional>
#include <string>
#include <vector>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/operators/windows/grid.hpp>

namespace millrace::detail {

/// Tells an `LatenessFilter` which windows had closed before its task started.
///
/// A record's own watermark usually tells that. It does not after a restart with a longer `allowed_lateness`, or after
/// an import. A store in the same task knows what it has closed. For a store beyond a repartition, this keeps in the
/// task's state how far the watermarks that it has sent there may have closed it.
///
/// All times are as `WindowOperator::closed_to` has them.
class ClosedWindows {
 public:
  /// `lateness_filter` must be a node of the plan's graph.
  ClosedWindows(TaskContext& context, const OperatorNode& lateness_filter, const WindowShape& shape);

  /// Call it once all the task's operators have been made, and before any has closed a window.
  [[nodiscard]] Time at_start() const;

  /// Stores what this watermark closes. Call it before each commit.
  void save(Time watermark);

  /// Stores it in a task that feeds the store of that name through a repartition.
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
