#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <thread>

namespace millrace::detail {

/// Finds where the thread that makes it spends its CPU time, by looking at its whereabouts from another.
class Profiler {
 public:
  using Seconds = std::chrono::duration<double>;

  struct Profile {
    /// By operator's label, which is null outside operators.
    std::map<const char*, Seconds> by_label;
    Seconds other_threads{};
    std::uint64_t samples = 0;
  };

  /// The label for a thread that waits, and so uses no CPU.
  static constexpr const char waiting[] = "waiting";  // NOLINT(modernize-avoid-c-arrays): it is known by its address.

  Profiler();

  /// Call it once, on the same thread.
  [[nodiscard]] Profile stop();

 private:
  Seconds process_before_;
  Seconds thread_before_;
  Seconds sampling_{};
  std::map<const char*, std::uint64_t> samples_;
  std::jthread sampler_;
};

}  // namespace millrace::detail
