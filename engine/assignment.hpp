#pragma once

#include <map>
#include <optional>

#include <millrace/engine/group.hpp>
#include <millrace/engine/replica.hpp>
#include <millrace/engine/task.hpp>

namespace millrace::detail {

/// A task that this worker owns, from the opening of its disk, through its restore, to its running.
struct Assignment {
  Assignment(const Replica::World& world, const Subtopology& subtopology, std::int32_t partition)
      : replica(world, subtopology, partition) {}

  Replica replica;
  /// Empty until the replica is up to date.
  std::optional<Task> task;
  /// The group's offsets when they last differed from the checkpoint's.
  std::vector<std::optional<std::int64_t>> disputed;
};

using Assignments = std::map<TaskId, Assignment>;

}  // namespace millrace::detail
