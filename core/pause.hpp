#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>

#include <millrace/core/time.hpp>

namespace millrace::detail {

/// Sleeps, but wakes as soon as the thread is asked to stop. Returns false if it is.
[[nodiscard]] inline bool pause_unless_stopped(Duration pause, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  return !std::condition_variable_any().wait_for(lock, stop, pause, [&] { return stop.stop_requested(); });
}

}  // namespace millrace::detail
