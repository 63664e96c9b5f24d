#pragma once

#include <array>
#include <csignal>

namespace millrace::detail {

/// While it lives, the first SIGINT or SIGTERM only sets a flag and interrupts waits; the same signal again ends the
/// process. SIGPIPE and SIGXFSZ are ignored, so that a closed pipe or a file past its quota is an error like any other.
/// One may live at a time.
class StopSignal {
 public:
  StopSignal();
  StopSignal(const StopSignal&) = delete;
  StopSignal& operator=(const StopSignal&) = delete;
  ~StopSignal();

  /// The number of the signal that has come, or 0.
  [[nodiscard]] int received() const;

 private:
  std::array<struct sigaction, 4> previous_{};
};

}  // namespace millrace::detail
