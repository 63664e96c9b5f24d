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
#include <millrace/app/worker/topic_watcher.hpp>
#include <millrace/connectors/kafka/kafka_log.hpp>
#include <millrace/engine/metrics/recorder.hpp>
#include <millrace/engine/operators/async/async_settings.hpp>
#include <millrace/engine/query/snapshot_registry.hpp>
#include <millrace/engine/runtime/worker.hpp>
#include <millrace/state/state_backend.hpp>

namespace millrace::detail {

/// A worker uses several cores by running several threads. Each worker thread is a separate member of the consumer
/// group, with its own Kafka clients and transactions. The threads share the local state backends. With --standby, one
/// more thread keeps a copy of every task's state.
///
/// The pool starts these threads, checks whether they are stuck, and collects their counts. If one thread fails, the
/// others commit and stop.
class WorkerPool {
 public:
  /// Everything that these members refer to must outlive the pool.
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
    /// Null if the stores cannot be queried.
    SnapshotRegistry* snapshots;
    /// Is committed with each offset, and tells other workers where to send queries.
    std::string signature;
    /// Is called from `watch` when a call has exceeded its timeout. If this function is empty, such a call ends the
    /// process.
    const std::function<void(const Error&)>& on_stuck;
    /// Null unless the topology has a topic pattern.
    TopicWatcher* topic_watcher;
  };

  explicit WorkerPool(const Config& config);
  ~WorkerPool();

  /// Checks whether any thread is stuck. `slept` is the time that the caller has slept since its last call. Returns
  /// false once all threads have ended.
  bool watch(Duration slept);
  /// Whether every thread has all its tasks running.
  [[nodiscard]] bool running() const { return config_.status_registry.running(); }
  [[nodiscard]] bool stopping() const { return stopping_; }

  /// Asks the threads to commit and end, and does not wait for them.
  void stop() {
    is_restarting_ = false;
    stopping_ = true;
  }
  /// Like `stop`, but the threads stay members of the group, so that those of the next pool get the same tasks.
  void stop_for_restart() {
    is_restarting_ = true;
    stopping_ = true;
  }
  /// Whether the last request was `stop_for_restart`, and no thread has failed since.
  [[nodiscard]] bool restarting() const { return is_restarting_; }
  /// Call this after all threads have ended. Returns the sum of their counts, or rethrows the first failure.
  [[nodiscard]] Counters outcome() const;

 private:
  struct WorkerThread {
    Watchdog watchdog;
    /// Null unless the thread is running.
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
  std::atomic<bool> is_restarting_ = false;
  std::atomic<bool> may_join_;
  /// Protects the members below.
  std::mutex mutex_;
  Counters counters_;
  std::exception_ptr failure_;
  std::list<WorkerThread> threads_;
};

}  // namespace millrace::detail
