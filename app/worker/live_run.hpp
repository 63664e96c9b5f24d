#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>

#include <millrace/app/http/http_routes.hpp>
#include <millrace/app/worker/topic_watcher.hpp>
#include <millrace/connectors/kafka/admin/admin.hpp>
#include <millrace/engine/context/counters.hpp>
#include <millrace/engine/operators/async/effect_fence.hpp>
#include <millrace/state/rocks_backends.hpp>

namespace millrace::detail {

/// The `run` command and `Service` start, supervise and stop a worker in the same way, and this class is their common
/// part. Construct it, call `prepare`, and then call `work`. It handles no signals. All members throw `Error`.
class LiveRun {
 public:
  /// How the owner stops the worker and hears from it. All the functions are called on the thread that calls `work`.
  struct Callbacks {
    std::function<bool()> wants_stop;
    std::function<void(WorkerState)> on_state;
    /// Is told when a call has exceeded its timeout. If this function is empty, such a call ends the process.
    std::function<void(const Error&)> on_stuck;
  };

  /// Locks the state directory, and starts the HTTP server if --http is set. The arguments must outlive this object.
  /// The handle's plan was made from `graph`. The stores can be queried through `handle` only with --http, or if
  /// `queried` is true.
  LiveRun(const Graph& graph, const Settings& settings, CurrentHandle& handle, bool queried);

  /// Checks the program against the cluster, and creates the missing topics. Returns false if `stopping` is set first.
  bool prepare(const std::atomic<bool>& stopping = false);

  /// Runs the worker threads. Returns after `wants_stop` has returned true and their work is committed. If a new topic
  /// matches a pattern, the threads are stopped, and started again with a new plan and a new handle.
  Counters work(const Callbacks& callbacks);

  /// The address of the HTTP server. Empty without --http.
  [[nodiscard]] std::string listening_at() const { return routes_ ? routes_->listening_at() : ""; }

  /// What `prepare` has found out for `work`.
  struct Prepared {
    std::vector<TaskId> tasks;
    std::size_t input_partitions = 0;
    kafka::Offsets starts;
    EffectFences fences;
    std::shared_ptr<KeyEvidence> key_evidence;
    /// The topics whose replication is monitored.
    kafka::Descriptions topics;
    bool has_orphans = false;
  };

 private:
  /// Does what `prepare` does for one plan. Throws `kafka::NoAnswer`, and may then be called again.
  void prepare_for(WorkerHandle& handle);
  /// Runs the worker threads with the present plan, and returns whether they have stopped for a new one.
  bool run_threads(const Callbacks& callbacks, Counters& counters);
  /// Returns false if the owner wants the worker to stop first.
  bool plan_again(const Callbacks& callbacks);
  void check_replication(WorkerHandle& handle);

  const Graph& graph_;
  const Settings& settings_;
  CurrentHandle& handle_;
  std::string app_id_;
  bool queryable_;
  TextRules rules_;
  RocksBackends backends_;
  std::string identity_;
  /// After `prepare`, the client is kept only with --http, to update the metric of missing replicas.
  std::optional<kafka::Admin> admin_;
  std::shared_ptr<const kafka::BrokerMonitor> monitor_;
  Time replication_asked_at_ = time_before_all;
  Prepared prepared_;
  /// Null unless the topology has a topic pattern.
  std::unique_ptr<TopicWatcher> topic_watcher_;
  std::optional<HttpRoutes> routes_;
};

}  // namespace millrace::detail
