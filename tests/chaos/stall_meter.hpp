#pragma once

#include <chrono>
#include <exception>
#include <map>
#include <mutex>
#include <thread>

#include "chaos/reader.hpp"

namespace chaos {

/// Measures the gaps between committed results, on its own thread.
///
/// It reads the output `chains`, where each shop gets about three results a second. Each result depends on every source
/// task and on the shop's own task. Gaps are measured for each shop, so that running tasks cannot hide a task that is
/// stuck.
class StallMeter {
 public:
  StallMeter(const std::string& brokers, const std::string& prefix);

  /// Whether every shop has a result for a window that starts at this event time or later.
  [[nodiscard]] bool has_reached(std::int64_t event_time);
  /// Returns the longest gap that has ended since the last call.
  std::chrono::milliseconds take();

 private:
  using Clock = std::chrono::steady_clock;

  struct LastResult {
    Clock::time_point came;
    std::string window;
  };

  void watch(const std::stop_token& stop);

  Reader reader_;
  std::mutex mutex_;
  std::map<std::string, LastResult> shops_;
  Clock::duration longest_{};
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace chaos
