#pragma once

#include <map>
#include <optional>

#include <millrace/engine/group.hpp>
#include <millrace/engine/query/showcase.hpp>
#include <millrace/engine/replica.hpp>
#include <millrace/engine/task.hpp>

namespace millrace::detail {

/// A task that this worker owns, from the opening of its disk, through its restore, to its running.
struct Assignment {
  Assignment(const Replica::World& world, const Subtopology& subtopology, std::int32_t partition)
      : replica(world, subtopology, partition) {}

  /// Lets queries see the disk as it is now, which must be as the task has last committed it.
  void show() const {
    if (place) place->show(std::make_shared<TaskView>(replica.disk().snapshot(), task->input_watermarks()));
  }

  Replica replica;
  /// There while the task is, if anyone may ask.
  std::optional<Showcase::Place> place;
  /// Empty until the replica is up to date.
  std::optional<Task> task;
  /// The group's offsets when they last differed from the checkpoint's.
  std::vector<std::optional<std::int64_t>> disputed;
};

using Assignments = std::map<TaskId, Assignment>;

}  // namespace millrace::detail
