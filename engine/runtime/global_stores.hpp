#pragma once

#include <map>
#include <optional>
#include <span>

#include <millrace/engine/recovery/follower.hpp>
#include <millrace/engine/runtime/assignment.hpp>

namespace millrace::detail {

/// Lets a thread's tasks read the global stores of their sub-topologies, which the first task of each writes.
///
/// If the first task runs on this thread, the others read its stores, and they commit in the same transaction.
/// Otherwise the thread has one `Follower` of that task.
class GlobalStores {
 public:
  GlobalStores(const Environment& environment, Changelogs* changelogs, CacheBudget& budget, Assignments& assignments);

  /// Returns null if the sub-topology has no global store.
  [[nodiscard]] const GlobalState* state_for(TaskId task) const;

  /// Call it whenever a task has been added, removed, started or stopped.
  void update();

  /// Call it for tasks that are about to start. They wait until their follower has everything that is committed by now,
  /// so no task sees an older row than its last owner did.
  void catch_up(TaskId task);

  /// Takes one step with each follower, and returns whether any made progress.
  bool step();

  /// Whether a follower is still being restored.
  [[nodiscard]] bool recovering() const;

  void shrink(double share);

 private:
  struct Shared {
    void show(TaskState* state);

    GlobalState shown;
    std::optional<Follower> follower;
  };

  const Environment& environment_;
  Changelogs* changelogs_;
  CacheBudget& budget_;
  Assignments& assignments_;
  /// Indexed by each sub-topology's first task.
  std::map<TaskId, Shared> shared_;
};

}  // namespace millrace::detail
