#pragma once

#include <millrace/app/http/peers.hpp>
#include <millrace/engine/metrics/exposition.hpp>
#include <millrace/engine/planner/plan.hpp>
#include <millrace/engine/query/snapshot_registry.hpp>

namespace millrace::detail {

/// Adds the library's metrics for this worker to `out`.
void expose_worker(const Plan& plan, const WorkerStatus& worker, const SnapshotRegistry& snapshots, Exposition& out);

}  // namespace millrace::detail
