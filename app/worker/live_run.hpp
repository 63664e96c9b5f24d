#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>

#include <millrace/app/http/http_routes.hpp>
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
  /// The stores can be queried through `handle` only with --http, or if `queried` is true.
  LiveRun(const Settings& settings, WorkerHandle& handle, bool queried);

  /// Checks the program against the cluster, and creates the missing topics. Returns false if `stopping` is set first.
  bool prepare(const std::atomic<bool>& stopping = false);

  /// Runs the worker threads. Returns after `wants_stop` has returned true and their work is committed.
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
    bool has_been_reset = false;
  };

 private:
  void check_replication();

  const Plan& plan_;
  const Settings& settings_;
  WorkerHandle& handle_;
  bool queryable_;
  TextRules rules_;
  RocksBackends backends_;
  std::string identity_;
  /// After `prepare`, the client is kept only with --http, to update the metric of missing replicas.
  std::optional<kafka::Admin> admin_;
  std::shared_ptr<const kafka::BrokerMonitor> monitor_;
  Time replication_asked_at_ = time_before_all;
  Prepared prepared_;
  std::optional<HttpRoutes> routes_;
};

}  // namespace millrace::detail
