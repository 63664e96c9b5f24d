#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <span>

#include <millrace/engine/progress/group_progress.hpp>
#include <millrace/engine/runtime/scheduler.hpp>
#include <millrace/engine/shuffle/frame_sender.hpp>

namespace millrace::detail {

/// The tasks that a worker owns. It brings each from an unopened disk to running, while the others run.
class TaskManager {
 public:
  /// Without `changelogs`, tasks start from empty state.
  TaskManager(const Environment& environment, Changelogs* changelogs, CacheBudget& budget, Counters& counters);

  void add(std::span<const TaskId> tasks);
  /// Drops tasks with all that they have not committed. `how` is for the log.
  void remove(std::span<const TaskId> tasks, std::string_view how);
  /// Commits everything that the running tasks of a live worker have done, in one transaction. With `all`, tasks that
  /// have done nothing commit too. Returns whether there was anything to commit. After an exception the tasks must be
  /// dropped, because their caches are ahead of their backends. It is in commit.cpp.
  bool commit(bool all);
  /// Drops all that is not committed. Each task then recovers as after a crash.
  void roll_back();

  /// Says whether tasks work under savepoints, and so set aside the records that make user code throw. Turning them off
  /// applies at once. Turning them on applies to the tasks that start from now on.
  void use_savepoints(bool wanted);
  [[nodiscard]] bool uses_savepoints() const { return uses_savepoints_; }

  /// Takes one bounded step with a task that does not run yet. Returns false if all of them must wait. Throws `Error`
  /// for state that the plan cannot go on from.
  bool recover();
  [[nodiscard]] bool recovering() const { return running_ < assignments_.size(); }

  [[nodiscard]] Assignments& assignments() { return assignments_; }
  [[nodiscard]] const Assignments& assignments() const { return assignments_; }
  [[nodiscard]] FrameSenders& senders() { return senders_; }
  [[nodiscard]] const GroupProgress& progress() const { return progress_; }
  /// Brings `progress` up to date with the tasks that run, and with what the others have committed.
  void update_progress();
  /// Of the tasks that run.
  [[nodiscard]] Scheduler& scheduler() { return *scheduler_; }
  [[nodiscard]] const Scheduler& scheduler() const { return *scheduler_; }

  template <class Test>
  [[nodiscard]] bool any_task(Test test) const {
    return std::ranges::any_of(
        assignments_, [&](const auto& each) { return each.second.task && std::invoke(test, *each.second.task); });
  }

 private:
  void start(Assignment& assignment);
  [[nodiscard]] std::vector<InputCheckpoint> check(const Replica& replica, const Checkpoint& saved) const;
  void reschedule();

  const Environment& environment_;
  Changelogs* changelogs_;
  CacheBudget& budget_;
  Counters& counters_;
  GroupProgress progress_{environment_};
  FrameSenders senders_{environment_, progress_};
  Assignments assignments_;
  std::size_t running_ = 0;
  bool uses_savepoints_ = false;
  std::optional<Scheduler> scheduler_;
  /// The task that took the last step of recovery.
  TaskId last_turn_;
};

}  // namespace millrace::detail
