#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <millrace/engine/changelog.hpp>
#include <millrace/engine/task.hpp>

namespace millrace::detail {

/// A task that this worker owns, from the opening of its disk, through its restore, to its running.
struct Assignment {
  const Subtopology& subtopology;
  std::int32_t partition;
  std::unique_ptr<Disk> disk;
  /// Empty in a replay.
  std::optional<Changelog> changelog;
  /// Empty until the disk is up to date.
  std::optional<Task> task;
};

using Assignments = std::vector<std::unique_ptr<Assignment>>;

}  // namespace millrace::detail
