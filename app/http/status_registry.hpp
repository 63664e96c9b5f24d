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

/// Holds the latest report of each of a worker's threads, for health checks, metrics and the status page. Safe from any
/// thread.
class StatusRegistry {
 public:
  explicit StatusRegistry(int threads) : reports_(threads) {}

  void post(int thread, Report report);
  /// Merges the latest reports of all threads.
  [[nodiscard]] Report report() const;
  /// Whether every thread's latest report says that it is running.
  [[nodiscard]] bool running() const;

  /// Describes the call in which a thread is stuck. Empty while no thread is stuck.
  void set_stuck(std::string what);
  [[nodiscard]] std::string stuck() const;

  /// For `Report::missing_replicas`.
  void set_missing_replicas(ByName<std::int32_t> missing);

  std::atomic<WorkerState> state = WorkerState::starting;
  /// When Kafka last answered. The worker's threads cannot report this: in an outage they are blocked in a commit, or
  /// have no tasks.
  std::atomic<Time> kafka_heard_at = SystemClock().now();

 private:
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<const Report>> reports_;
  std::string stuck_;
  ByName<std::int32_t> missing_replicas_;
};

}  // namespace millrace::detail
