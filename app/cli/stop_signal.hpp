#pragma once

#include <array>
#include <csignal>

namespace millrace::detail {

/// A command must get the chance to commit or clean up before SIGINT or SIGTERM ends it. While this object exists, the
/// first such signal only sets a flag and interrupts waits. The same signal a second time ends the process.
///
/// SIGPIPE and SIGXFSZ are ignored, so that a closed pipe or a file beyond its size limit is an ordinary write error.
/// Only one `StopSignal` may exist at a time.
class StopSignal {
 public:
  StopSignal();
  StopSignal(const StopSignal&) = delete;
  StopSignal& operator=(const StopSignal&) = delete;
  ~StopSignal();

  /// Returns the number of the signal that has arrived, or 0 if none has.
  [[nodiscard]] int received() const;

 private:
  std::array<struct sigaction, 4> previous_{};
};

}  // namespace millrace::detail
