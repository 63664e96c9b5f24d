#pragma once

#include <array>
#include <csignal>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <millrace/core/thread_progress.hpp>
#include <millrace/core/time.hpp>

// Reports the two failures that throw no exception: a fatal signal, and a call that never returns. Each report names
// the operator and the offset. If a record was being processed, it also gives the `skip` command for that record.
// Uncommitted work is discarded in both cases and done again after a restart, so nothing is lost.
namespace millrace::detail {

/// The sentence that introduces a `skip` command in an error message.
inline constexpr std::string_view skip_advice = "To go on without it and keep the state, stop every worker and run:";

/// A crash in the user's code would otherwise give no hint of the record that caused it. While this object exists, a
/// fatal signal is reported before it ends the process. Only one `FatalSignals` may exist at a time.
class FatalSignals {
 public:
  /// `invocation` is the command line from which the `skip` command is built, or empty if none should be suggested. It
  /// must outlive this object.
  explicit FatalSignals(std::string_view invocation);
  FatalSignals(const FatalSignals&) = delete;
  FatalSignals& operator=(const FatalSignals&) = delete;
  ~FatalSignals();
};

/// A signal handler cannot run on a stack that has overflowed. While this object exists, the thread that constructed it
/// has a separate stack for signal handlers.
class SignalStack {
 public:
  SignalStack();
  SignalStack(const SignalStack&) = delete;
  SignalStack& operator=(const SignalStack&) = delete;
  ~SignalStack();

 private:
  std::vector<char> memory_;
  stack_t previous_{};
};

/// A thread that is stuck in a call cannot report that itself. Another thread calls `check` regularly, and the watchdog
/// measures how long the watched thread's `ThreadProgress` has stayed the same.
class Watchdog {
 public:
  Watchdog(Duration deadline, std::string_view invocation) : deadline_(deadline), invocation_(invocation) {}

  enum class Verdict {
    fine,
    /// The thread has been in one operator's call for half the deadline. If the deadline is `never`, the limit is one
    /// minute in an operator, and two minutes outside operators.
    suspect,
    /// The thread has been in one call for the whole deadline. Outside operators, the deadline is at least two minutes.
    overdue,
  };

  /// `slept` is the time that the caller has slept since its last check. The watchdog adds these times up and reads no
  /// clock, so that a thread does not seem stuck after the whole process was frozen.
  [[nodiscard]] Verdict check(const ThreadProgress& thread, Duration slept);

  /// Says where the thread is stuck. Call this only if the verdict is not `fine`.
  [[nodiscard]] std::string describe_stall(const ThreadProgress& thread) const;
  /// Reports where the thread is stuck, and exits with status 1.
  [[noreturn]] void end_process(const ThreadProgress& thread) const;

 private:
  Duration deadline_;
  std::string_view invocation_;
  std::array<std::int64_t, 3> last_seen_{};
  Duration stuck_{};
};

}  // namespace millrace::detail
