#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string_view>

#include <millrace/engine/io/group.hpp>
#include <millrace/engine/io/topics.hpp>
#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail {

class StateBackend;

/// How far a task's committed state has got. Each map is indexed by a node's position in the graph, and gives the
/// lowest watermark of the task's inputs that feed that node.
struct TaskWatermarks {
  using ByNode = std::map<std::size_t, Time>;

  /// No work has gone beyond these.
  ByNode read;
  /// All the work that these have made due is done. It is empty until that has first been so.
  ByNode reflected;
};

/// Is told what a worker's tasks do. Queries and monitoring are built on it, so the runtime knows neither.
///
/// Every call is made on the worker's thread, and must be quick. Nothing is taken back after a rollback: work that is
/// done again is reported again.
class TaskListener {
 public:
  virtual ~TaskListener() = default;

  /// A task has started or committed, and `backend` holds exactly its committed state.
  virtual void on_committed_state(TaskId /*task*/, StateBackend& /*backend*/, const TaskWatermarks& /*watermarks*/) {}
  /// A task has stopped running on this worker. Its backend is still open.
  virtual void on_task_stopped(TaskId /*task*/) {}

  virtual void on_commit(Duration /*took*/) {}
  virtual void on_rollback() {}
  virtual void on_rebalance() {}

  /// May return a counter, which the task then increments for each record sent to that input of the node. The counter
  /// must outlive the worker. Only the last listener that returns one is served.
  [[nodiscard]] virtual std::uint64_t* edge_counter(std::size_t /*node*/, int /*input*/) { return nullptr; }

  virtual void on_late_record(const RecordInfo& /*info*/) {}
  virtual void on_bad_record(const Origin& /*origin*/, std::string_view /*cause*/) {}

  /// Asked when a task starts. The three calls below come for every record, and so only if this is true.
  [[nodiscard]] virtual bool watches_records() const { return false; }
  /// A source with event time has decoded a record that is `delay` behind the newest one of its partition.
  virtual void on_arrival(const PlannedInput& /*source*/, Duration /*delay*/, bool /*is_behind_watermark*/) {}
  /// A source is done with some records, whatever has become of them.
  virtual void on_records_done(const PlannedInput& /*source*/, std::int32_t /*partition*/,
                               std::span<const RawRecord> /*records*/) {}
  /// A sink has written a record. For a window's result, `key` lacks the window's start.
  virtual void on_result(const OperatorNode& /*sink*/, Time /*time*/, std::string_view /*key*/,
                         std::optional<std::string_view> /*value*/) {}
};

}  // namespace millrace::detail
