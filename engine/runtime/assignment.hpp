#pragma once

#include <map>
#include <optional>

#include <millrace/engine/io/group.hpp>
#include <millrace/engine/query/snapshot_registry.hpp>
#include <millrace/engine/recovery/replica.hpp>
#include <millrace/engine/runtime/task.hpp>

namespace millrace::detail {

/// A task that this worker owns, from the opening of its disk, through its restore, to its running.
struct Assignment {
  Assignment(const Replica::World& world, const Subtopology& subtopology, std::int32_t partition)
      : replica(world, subtopology, partition) {}

  /// Lets queries see the disk as it is now, which must be as the task has last committed it.
  void show() {
    if (!place) return;
    TaskSnapshot::Watermarks read = task->input_watermarks();
    if (!task->behind_watermarks()) reflected = read;
    place->show(std::make_shared<TaskSnapshot>(replica.backend().snapshot(), std::move(read), reflected));
  }

  Replica replica;
  /// There while the task is, if anyone may ask.
  std::optional<SnapshotRegistry::Place> place;
  /// As of the last commit at which the task had done all that they made due.
  TaskSnapshot::Watermarks reflected;
  /// Empty until the replica is up to date.
  std::optional<Task> task;
  /// The group's offsets when they last differed from the checkpoint's.
  std::vector<std::optional<std::int64_t>> disputed;
};

using Assignments = std::map<TaskId, Assignment>;

}  // namespace millrace::detail
