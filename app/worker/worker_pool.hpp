#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

#include <millrace/app/http/status_registry.hpp>
#include <millrace/app/worker/crash_handler.hpp>
#include <millrace/app/worker/memory_budget.hpp>
#include <millrace/connectors/kafka/kafka_log.hpp>
#include <millrace/engine/metrics/recorder.hpp>
#include <millrace/engine/operators/async/async_settings.hpp>
#include <millrace/engine/query/snapshot_registry.hpp>
#include <millrace/engine/runtime/worker.hpp>
#include <millrace/state/state_backend.hpp>

namespace millrace::detail {

/// The threads of one `run`. Each worker thread is a member of the group, with its own clients and transactions; all
/// that they share is the disks. When one thread fails, the others commit and stop.
class WorkerPool {
 public:
  /// All must outlive the crew.
  struct Config {
    const Plan& plan;
    const Settings& settings;
    const MemoryBudget& memory;
    const TextRules& rules;
    StateBackends& backends;
    const std::string& identity;
    const std::vector<TaskId>& tasks;
    const kafka::Offsets& starts;
    const EffectFences& fences;
    std::shared_ptr<KeyEvidence> key_evidence;
    StatusRegistry& status_registry;
    /// Null if nobody will ask.
    SnapshotRegistry* snapshots;
    std::string signature;
    /// Hears of a call that has outlasted its time, from within `watch`. Without it, that ends the process.
    const std::function<void(const Error&)>& on_stuck;
  };

  explicit WorkerPool(const Config& config);
  ~WorkerPool();

  /// Looks after the threads, having slept so long since the last call. Returns false once all have ended.
  bool watch(Duration slept);
  /// Whether each thread has all its tasks running.
  [[nodiscard]] bool running() const { return config_.status_registry.running(); }
  [[nodiscard]] bool stopping() const { return stopping_; }

  /// Has the threads commit and end.
  void stop() { stopping_ = true; }
  /// Once they have ended: what they have done, or the first one's failure.
  [[nodiscard]] Counters outcome() const;

 private:
  struct WorkerThread {
    Watchdog watchdog;
    /// Null unless its thread is alive.
    const ThreadProgress* thread_progress = nullptr;
    bool ended = false;
    bool was_overdue = false;
    std::jthread thread;
  };

  void start(std::function<void()> job);
  void work(int number);
  void drive(int number, Worker& worker, const MetricsRecorder* recorder, kafka::KafkaLog& cluster);
  void run_standby();

  Config config_;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> may_join_;
  /// Guards the rest.
  std::mutex mutex_;
  Counters counters_;
  std::exception_ptr failure_;
  std::list<WorkerThread> threads_;
};

}  // namespace millrace::detail
