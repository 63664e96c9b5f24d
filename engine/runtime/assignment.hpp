#pragma once

#include <map>
#include <optional>
#include <vector>

#include <millrace/engine/io/group.hpp>
#include <millrace/engine/recovery/replica.hpp>
#include <millrace/engine/runtime/task.hpp>

namespace millrace::detail {

/// A task that this worker owns. The assignment exists while the task's local state is opened and restored, and while
/// the task runs.
struct Assignment {
  Assignment(const Environment& environment, const Replica::Dependencies& dependencies, TaskId id);
  Assignment(const Assignment&) = delete;
  Assignment& operator=(const Assignment&) = delete;
  ~Assignment() { stop(); }

  /// Tells the listeners that the backend now holds the running task's committed state.
  void publish_state();

  /// Drops the running task, if there is one, together with its uncommitted work.
  void stop();

  Replica replica;
  /// Empty until the replica is up to date.
  std::optional<Task> task;
  /// The group's offsets as they were when they last differed from the checkpoint's.
  std::vector<std::optional<std::int64_t>> mismatched_offsets;

 private:
  const Environment& environment_;
  TaskId id_;
  TaskWatermarks watermarks_;
};

using Assignments = std::map<TaskId, Assignment>;

}  // namespace millrace::detail
