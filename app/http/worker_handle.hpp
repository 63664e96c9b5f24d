#pragma once

#include <millrace/app/cli/settings.hpp>
#include <millrace/app/http/queries.hpp>
#include <millrace/app/http/status_registry.hpp>
#include <millrace/engine/metrics/metrics.hpp>

namespace millrace::detail {

/// The state of a live worker that other threads may read. They can go on reading it after the worker has stopped.
struct WorkerHandle {
  /// The plan must outlive the handle.
  WorkerHandle(const Plan& planned, const Settings& settings, Metrics own)
      : plan(planned),
        metrics(std::move(own)),
        status_registry(settings.threads),
        queries(plan, snapshots, settings.http.token) {}

  const Plan& plan;
  Metrics metrics;
  StatusRegistry status_registry;
  SnapshotRegistry snapshots;
  Queries queries;
};

}  // namespace millrace::detail
