#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <span>

#include <millrace/engine/progress/group_progress.hpp>
#include <millrace/engine/runtime/global_stores.hpp>
#include <millrace/engine/runtime/scheduler.hpp>
#include <millrace/engine/shuffle/frame_sender.hpp>

namespace millrace::detail {

/// Holds the tasks that a worker owns. It opens, restores and starts each task, while the other tasks keep running.
class TaskManager {
 public:
  /// Without `changelogs`, tasks start from empty state.
  TaskManager(const Environment& environment, Changelogs* changelogs, CacheBudget& budget, Counters& counters);

  void add(std::span<const TaskId> tasks);
  /// Drops the tasks, together with their uncommitted work. `how` ends the line in the log.
  void remove(std::span<const TaskId> tasks, std::string_view how);
  /// Commits everything that the running tasks of a live worker have done, in one transaction. With `all`, tasks that
  /// have done nothing commit too. Returns whether there was anything to commit. After an exception the tasks must be
  /// dropped, because their caches are ahead of their backends. It is in commit.cpp.
  bool commit(bool all);
  /// Drops all uncommitted work. Each task then recovers as after a crash.
  void roll_back();

  /// Says whether tasks work under savepoints, and so set aside the records that make user code throw. Turning them off
  /// applies at once. Turning them on applies to the tasks that start from now on.
  void use_savepoints(bool wanted);
  [[nodiscard]] bool uses_savepoints() const { return uses_savepoints_; }

  /// Takes one bounded step with a task that is not running yet. Returns false if all such tasks must wait. Throws
  /// `Error` if a task's state does not fit the plan.
  bool recover();
  [[nodiscard]] bool recovering() const { return running_ < assignments_.size(); }

  [[nodiscard]] Assignments& assignments() { return assignments_; }
  [[nodiscard]] const Assignments& assignments() const { return assignments_; }
  [[nodiscard]] GlobalStores& global_stores() { return global_stores_; }
  [[nodiscard]] const GlobalStores& global_stores() const { return global_stores_; }
  [[nodiscard]] FrameSenders& senders() { return senders_; }
  [[nodiscard]] const GroupProgress& progress() const { return progress_; }
  /// Updates `progress` from the running tasks, and from what the other tasks have committed. Call it only if
  /// `progress().in_use()`.
  void update_progress();
  /// The scheduler of the running tasks. It is replaced whenever a task starts or stops.
  [[nodiscard]] Scheduler& scheduler() { return *scheduler_; }
  [[nodiscard]] const Scheduler& scheduler() const { return *scheduler_; }

  template <class Test>
  [[nodiscard]] bool any_task(Test test) const {
    return std::ranges::any_of(
        assignments_, [&](const auto& each) { return each.second.task && std::invoke(test, *each.second.task); });
  }

 private:
  void start(TaskId id, Assignment& assignment);
  [[nodiscard]] std::vector<InputCheckpoint> check(const Replica& replica, const Checkpoint& saved) const;
  void reschedule();

  const Environment& environment_;
  Changelogs* changelogs_;
  CacheBudget& budget_;
  Counters& counters_;
  GroupProgress progress_{environment_};
  FrameSenders senders_{environment_, progress_};
  Assignments assignments_;
  GlobalStores global_stores_{environment_, changelogs_, budget_, assignments_};
  std::size_t running_ = 0;
  bool uses_savepoints_ = false;
  std::optional<Scheduler> scheduler_;
  /// The task that took the last step of recovery.
  TaskId last_turn_;
};

}  // namespace millrace::detail
