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

/// One worker of a consumer group from its start to its stop, for `run` and for a `Service` alike. It handles no
/// signal. All throws `Error`.
class LiveRun {
 public:
  /// Whoever has started it. All are called on the thread that calls `work`.
  struct Callbacks {
    std::function<bool()> wants_stop;
    std::function<void(WorkerState)> on_state;
    /// Hears of a call that has outlasted its time. Without it, that ends the process.
    std::function<void(const Error&)> on_stuck;
  };

  /// Locks the state directory, and begins to serve HTTP. The arguments must outlive it. The front gets to see the
  /// worker only if that serves HTTP or is `queried` anyway.
  LiveRun(const Settings& settings, WorkerHandle& handle, bool queried);

  /// Looks at the cluster, and creates what is missing there. Returns false if `stopping` came first.
  bool prepare(const std::atomic<bool>& stopping = false);

  /// Returns once the host has wanted it to stop and all is committed.
  Counters work(const Callbacks& callbacks);

  /// Empty without --http.
  [[nodiscard]] std::string listening_at() const { return routes_ ? routes_->listening_at() : ""; }

  struct Prepared {
    std::vector<TaskId> tasks;
    std::size_t input_partitions = 0;
    kafka::Offsets starts;
    EffectFences fences;
    std::shared_ptr<KeyEvidence> key_evidence;
    /// Those whose replication is watched.
    kafka::Descriptions topics;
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
  /// It outlasts `prepare` only to keep the metric of missing replicas up to date.
  std::optional<kafka::Admin> admin_;
  std::shared_ptr<const kafka::BrokerMonitor> monitor_;
  Time replication_asked_at_ = time_before_all;
  Prepared prepared_;
  std::optional<HttpRoutes> routes_;
};

}  // namespace millrace::detail
