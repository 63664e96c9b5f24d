#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>
#include <map>
#include <thread>

#include <millrace/core/thread_progress.hpp>

namespace millrace::detail {

/// Finds where the thread that makes it spends its CPU time, by looking at its whereabouts from another.
class Profiler {
 public:
  using Seconds = std::chrono::duration<double>;

  struct Profile {
    /// By operator's label, which is null outside operators.
    std::map<const char*, Seconds> by_label;
    Seconds other_threads{};
    /// Those at which the thread had been working.
    std::uint64_t samples = 0;
  };

  Profiler();

  /// Call it once, on the same thread.
  [[nodiscard]] Profile stop();

 private:
  void sample(const std::stop_token& stop, const ThreadProgress& watched);

  clockid_t thread_clock_;
  Seconds process_before_;
  Seconds thread_before_;
  Seconds sampling_{};
  Profile profile_;
  std::jthread sampler_;
};

}  // namespace millrace::detail
