#pragma once

#include <optional>

#include <millrace/engine/runtime/task_manager.hpp>
#include <millrace/engine/runtime/worker.hpp>

namespace millrace::detail {

/// What a live run and a replay share: a thread's tasks, their cache, reading, and the timing of commits. `Worker`
/// explains the public members.
class WorkerLoop {
 public:
  WorkerLoop(const Environment& environment, Changelogs* changelogs);
  virtual ~WorkerLoop() = default;

  virtual Worker::Status step() = 0;
  virtual bool commit_now() = 0;
  virtual bool wind_down() { return false; }
  virtual void publish_state() {}
  virtual void count_open_windows() {}
  [[nodiscard]] virtual Time next_commit() const = 0;
  /// Whether the consumer group has evicted this worker, and has not yet taken it back.
  [[nodiscard]] virtual bool evicted() const { return false; }
  /// The counts that no rollback can take back.
  [[nodiscard]] virtual const Counters& lasting_counters() const { return counters_; }

  [[nodiscard]] bool running() const {
    return assigned_ && !task_manager_.recovering() && !task_manager_.global_stores().recovering();
  }
  [[nodiscard]] const TaskManager& task_manager() const { return task_manager_; }
  [[nodiscard]] const Counters& counters() const { return counters_; }
  [[nodiscard]] const CacheBudget& cache() const { return budget_; }

 protected:
  [[nodiscard]] Time now() const { return environment_.clock.now(); }
  [[nodiscard]] bool sets_records_aside() const {
    return environment_.plan.failures().on_bad_record == OnBadRecord::dead_letter;
  }

  /// Reads one batch of a source, and returns false if none had any. Once a bad record has halted a source, the next
  /// call throws `RecordFailed`.
  bool read_source();

  /// Commits if `next_commit` has come or the cache is full, but never twice in a row. Returns whether it did.
  bool commit_if_due();
  virtual void commit() = 0;
  /// Evicts clean entries if the cache is nearly full.
  void shrink_cache();
  void note_commit(Time began);
  /// The time from the end of one commit to the start of the next, for a worker that has caught up.
  [[nodiscard]] Duration usual_commit_interval() const;

  const Environment& environment_;
  CacheBudget budget_;
  Counters counters_;
  TaskManager task_manager_;
  /// The worker has been told its tasks.
  bool assigned_ = false;
  /// Why the run must stop, once everything before the bad record is committed.
  std::optional<RecordFailed> halt_;
  Time last_commit_;
  Duration commit_took_{};

 private:
  bool just_committed_ = false;
  bool has_reported_overrun_ = false;
};

/// Runs the tasks that the consumer group gives it, and commits through the environment's transaction.
[[nodiscard]] std::unique_ptr<WorkerLoop> make_live_loop(const Environment& environment);

/// Runs all tasks to the end of their input, with no group, transaction or changelog.
[[nodiscard]] std::unique_ptr<WorkerLoop> make_replay_loop(const Environment& environment);

}  // namespace millrace::detail
