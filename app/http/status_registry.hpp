#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <millrace/app/worker/worker_state.hpp>
#include <millrace/engine/io/clock.hpp>
#include <millrace/engine/metrics/report.hpp>

namespace millrace::detail {

/// Where a worker's threads post what they are doing, for those who ask. Safe from any thread.
class StatusRegistry {
 public:
  explicit StatusRegistry(int threads) : reports_(threads) {}

  void post(int thread, Report report);
  /// The threads' last ones, as one.
  [[nodiscard]] Report report() const;
  /// Whether each thread has last said so.
  [[nodiscard]] bool running() const;

  /// What a thread is stuck in. Empty while none is.
  void set_stuck(std::string what);
  [[nodiscard]] std::string stuck() const;

  /// For `Report::missing_replicas`.
  void set_missing_replicas(ByName<std::int32_t> missing);

  std::atomic<WorkerState> state = WorkerState::starting;
  /// No thread of the crew can tell: in an outage they wait within a commit, or have no tasks.
  std::atomic<Time> kafka_heard_at = SystemClock().now();

 private:
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<const Report>> reports_;
  std::string stuck_;
  ByName<std::int32_t> missing_replicas_;
};

}  // namespace millrace::detail
