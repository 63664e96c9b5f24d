#pragma once

#include <millrace/app/cli/settings.hpp>
#include <millrace/connectors/files/output_file.hpp>
#include <millrace/engine/metrics/recorder.hpp>
#include <millrace/engine/query/snapshot_registry.hpp>
#include <millrace/engine/runtime/worker.hpp>

namespace millrace::detail {

/// What `replay --report` writes: the page, with all that it would ask its server for.
class ReplayReport {
 public:
  /// Has the environment observed. Throws `SetupError` if the file cannot be written, or is one of the replay's others.
  ReplayReport(const Settings& settings, Environment& environment);

  /// Once the worker has finished. Throws `Error`.
  void write(Worker& worker);

 private:
  const Plan& plan_;
  files::OutputFile file_;
  SnapshotRegistry snapshots_;
  MetricsRecorder recorder_;
};

}  // namespace millrace::detail
