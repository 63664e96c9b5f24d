#pragma once

#include <millrace/app/cli/settings.hpp>
#include <millrace/connectors/files/output_file.hpp>
#include <millrace/engine/metrics/recorder.hpp>
#include <millrace/engine/query/snapshot_registry.hpp>
#include <millrace/engine/runtime/worker.hpp>

namespace millrace::detail {

/// A replay has no server that the monitoring page could ask. So `replay --report` records the metrics during the
/// replay, and then writes the page as one HTML file with the server's answers embedded.
class ReplayReport {
 public:
  /// Sets the environment's listeners, so construct the report before the worker. Throws `SetupError` if the file
  /// cannot be written, or is also an input or an output of the replay.
  ReplayReport(const Settings& settings, Environment& environment);

  /// Call this after the worker has finished. Throws `Error`.
  void write(Worker& worker);

 private:
  const Plan& plan_;
  files::OutputFile file_;
  SnapshotRegistry snapshots_;
  MetricsRecorder recorder_;
};

}  // namespace millrace::detail
