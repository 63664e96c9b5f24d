#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <millrace/engine/context/context.hpp>

namespace millrace::detail {

class WorkerLoop;

/// Runs tasks on one thread: those that the group gives it or, in a replay, all.
///
/// It is a step function that never waits for input and is handed its log, clock and disks. So a live run, a replay
/// and a seeded simulation that crashes it between any two steps all run the same code.
class Worker {
 public:
  enum class Status {
    busy,
    /// Nothing can be done until input arrives or a little time has passed.
    idle,
    /// Every input has ended, and every result is out.
    finished,
  };

  /// Throws `SetupError` if the plan's sources do not suit this kind of run.
  explicit Worker(const Environment& environment);
  ~Worker();

  /// Does a bounded piece of work. After a throw, which is an `Error`, the worker can only be destroyed.
  Status step();

  /// Commits what has been done so far, as before a shutdown. Returns false if it had to go back to the last commit.
  bool commit();

  /// Before a live run's shutdown, in place of `step`: reads nothing and starts no call, but commits what comes of the
  /// calls that are under way. Returns false once there is none.
  bool wind_down();

  /// When the next commit falls due.
  [[nodiscard]] Time next_commit() const;

  /// Whether it has been told its tasks, and all of them are processing.
  [[nodiscard]] bool running() const;
  [[nodiscard]] const Counters& counters() const;
  [[nodiscard]] std::optional<double> progress() const;

  /// For monitoring, which looks at the tasks between steps.
  [[nodiscard]] const WorkerLoop& loop() const { return *loop_; }
  /// Writes a replay's state to disk and tells the listeners, as a live run's commit would.
  void publish_state();

  /// For a replay that has finished: logs and counts the windows that it has left open. Its stores are then spent.
  void count_open_windows();

  /// For a message: the input that has been read since the last commit.
  [[nodiscard]] std::vector<std::string> uncommitted_input() const;

 private:
  std::unique_ptr<WorkerLoop> loop_;
};

}  // namespace millrace::detail
