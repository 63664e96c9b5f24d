#pragma once

#include <memory>
#include <mutex>

#include <millrace/app/cli/settings.hpp>
#include <millrace/app/http/queries.hpp>
#include <millrace/app/http/status_registry.hpp>
#include <millrace/engine/metrics/metrics.hpp>

namespace millrace::detail {

/// The state of a live worker that other threads may read. They can go on reading it after the worker has stopped.
struct WorkerHandle {
  WorkerHandle(Plan planned, const Settings& settings, Metrics own)
      : plan(std::move(planned)),
        metrics(std::move(own)),
        status_registry(settings.threads),
        queries(plan, snapshots, settings.http.token,
                {.enabled = !settings.http.certificate_file.empty() || !settings.http.ca_file.empty(),
                 .ca_file = settings.http.ca_file}) {}

  const Plan plan;
  Metrics metrics;
  StatusRegistry status_registry;
  SnapshotRegistry snapshots;
  Queries queries;
};

/// Reports and snapshots refer to the nodes of one plan, so a worker that plans again gets a new handle. This class
/// holds the latest handle, and a request keeps the one that it began with. Safe from any thread.
class CurrentHandle {
 public:
  CurrentHandle(Plan plan, const Settings& settings, Metrics metrics)
      : first_(std::make_shared<WorkerHandle>(std::move(plan), settings, std::move(metrics))), latest_(first_) {}

  [[nodiscard]] std::shared_ptr<WorkerHandle> get() const {
    const std::scoped_lock lock(mutex_);
    return latest_;
  }

  /// These queries last as long as this object, and are always answered by the latest handle.
  [[nodiscard]] Queries& lasting_queries() const { return first_->queries; }

  void replace(std::shared_ptr<WorkerHandle> next) {
    first_->queries.forward_to({next, &next->queries});
    const std::scoped_lock lock(mutex_);
    latest_.swap(next);
  }

 private:
  std::shared_ptr<WorkerHandle> first_;
  mutable std::mutex mutex_;
  std::shared_ptr<WorkerHandle> latest_;
};

}  // namespace millrace::detail
