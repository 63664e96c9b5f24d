#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <span>

#include <millrace/engine/dead_letter/savepoint_timer.hpp>
#include <millrace/engine/progress/group_progress.hpp>
#include <millrace/engine/runtime/scheduler.hpp>
#include <millrace/engine/shuffle/frame_sender.hpp>

namespace millrace::detail {

/// The tasks that a worker owns. It brings each from an unopened disk to running, while the others run.
class TaskManager {
 public:
  TaskManager(const Environment& environment, CacheBudget& budget, Counters& counters);

  void add(std::span<const TaskId> tasks);
  /// Drops tasks with all that they have not committed. `how` is for the log.
  void remove(std::span<const TaskId> tasks, std::string_view how);
  /// Drops all that is not committed. Each task then recovers as after a crash.
  void roll_back();

  /// Has the tasks that start from now on set aside the records that make user code throw. Returns false if they do
  /// already, or are not to.
  bool enable_savepoints();
  /// Takes the guards off again once no record has thrown for a while, since they cost time. Call it after a commit.
  void disable_idle_savepoints();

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
  void start(TaskId id, Assignment& assignment);
  [[nodiscard]] std::vector<InputCheckpoint> check(const Replica& replica, const Checkpoint& saved) const;
  void reschedule();

  const Environment& environment_;
  CacheBudget& budget_;
  Counters& counters_;
  GroupProgress progress_{environment_};
  FrameSenders senders_{environment_, progress_};
  Assignments assignments_;
  std::size_t running_ = 0;
  bool uses_savepoints_ = false;
  /// Empty where tasks are guarded always, or never.
  std::optional<SavepointTimer> savepoint_timer_;
  std::optional<Scheduler> scheduler_;
  /// The task that took the last step of recovery.
  TaskId last_turn_;
};

}  // namespace millrace::detail
