#pragma once

#include <millrace/engine/metrics/recorder.hpp>
#include <millrace/engine/runtime/worker.hpp>

namespace millrace::detail {

/// Says what a worker is doing. Call it on the worker's thread, between steps. Without a recorder, the report says only
/// whether the worker is running.
[[nodiscard]] Report make_report(const Worker& worker, const MetricsRecorder* recorder);

}  // namespace millrace::detail
