#pragma once

#include <array>
#include <csignal>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <millrace/core/thread_progress.hpp>
#include <millrace/core/time.hpp>

// Two ends that no exception reports: a fatal signal, and a call that never returns. Both name the operator and the
// offset, and the `skip` command if a record was at hand. Nothing uncommitted survives either, so nothing is lost.
namespace millrace::detail {

/// Goes before a `skip` command in a message.
inline constexpr std::string_view skip_advice = "To go on without it and keep the state, stop every worker and run:";

/// While it lives, a fatal signal is reported before it ends the process. One may live at a time.
class FatalSignals {
 public:
  /// `invocation` is empty if there is no `skip` command to suggest. It must outlive this.
  explicit FatalSignals(std::string_view invocation);
  FatalSignals(const FatalSignals&) = delete;
  FatalSignals& operator=(const FatalSignals&) = delete;
  ~FatalSignals();
};

/// Lets the calling thread report the overflow of its own stack, for as long as this lives.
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

/// Watches one thread from another.
class Watchdog {
 public:
  Watchdog(Duration deadline, std::string_view invocation) : deadline_(deadline), invocation_(invocation) {}

  enum class Verdict {
    fine,
    /// It has been in one operator's call for half the deadline, or with none for a minute.
    suspect,
    /// It has been in one call for the deadline, which outside operators is at least two minutes.
    overdue,
  };

  /// It adds up `slept` rather than read a clock, so that a process that was frozen as a whole does not seem stuck.
  [[nodiscard]] Verdict check(const ThreadProgress& thread, Duration slept);

  /// Both are for a thread that is not fine.
  [[nodiscard]] std::string describe_stall(const ThreadProgress& thread) const;
  /// With status 1.
  [[noreturn]] void end_process(const ThreadProgress& thread) const;

 private:
  Duration deadline_;
  std::string_view invocation_;
  std::array<std::int64_t, 3> last_seen_{};
  Duration stuck_{};
};

}  // namespace millrace::detail
