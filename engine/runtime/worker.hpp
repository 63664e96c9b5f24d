#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <millrace/engine/context/context.hpp>

namespace millrace::detail {

class WorkerLoop;

/// Runs tasks on one thread. A live worker runs the tasks that the consumer group gives it, and a replay runs all of
/// them.
///
/// The worker is a step function that never waits for input, and it is given its topics, clock and state backends. So
/// the same code serves a live run, a replay, and a seeded simulation that crashes the worker between any two steps.
class Worker {
 public:
  enum class Status {
    busy,
    /// Nothing can be done until input arrives or a little time has passed.
    idle,
    /// Every input has ended, and every result has been written.
    finished,
  };

  /// Throws `SetupError` if the plan's sources do not suit this kind of run.
  explicit Worker(const Environment& environment);
  ~Worker();

  /// Does a bounded piece of work. If it throws, the exception is an `Error`, and the worker can only be destroyed.
  Status step();

  /// Commits what has been done so far, as before a shutdown. Returns false if it had to go back to the last commit.
  bool commit();

  /// Call it in place of `step` before a live run shuts down. It reads nothing and starts no outside call, but commits
  /// the results of the calls that are under way. Returns false once no call is left.
  bool wind_down();

  /// When the next commit falls due.
  [[nodiscard]] Time next_commit() const;

  /// Whether the worker has been assigned its tasks, and all of them are running.
  [[nodiscard]] bool running() const;
  [[nodiscard]] const Counters& counters() const;
  [[nodiscard]] std::optional<double> progress() const;

  /// For monitoring, which looks at the tasks between steps.
  [[nodiscard]] const WorkerLoop& loop() const { return *loop_; }
  /// Writes a replay's state to disk and tells the listeners, as a live run's commit would.
  void publish_state();

  /// Call it when a replay has finished. It logs and counts the windows that are still open. The stores cannot be used
  /// afterwards.
  void count_open_windows();

  /// Describes, for a message, the input that has been read since the last commit.
  [[nodiscard]] std::vector<std::string> uncommitted_input() const;

 private:
  std::unique_ptr<WorkerLoop> loop_;
};

}  // namespace millrace::detail
