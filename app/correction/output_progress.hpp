#pragma once

#include <optional>
#include <string>
#include <vector>

#include <millrace/app/correction/cluster_access.hpp>
#include <millrace/connectors/kafka/fetch/last_checkpoints.hpp>
#include <millrace/engine/operators/windows/result_times.hpp>

namespace millrace::detail {

/// The nodes that write to one place: all the sinks of a topic, a read model, or a store that retains results.
struct PlannedOutput {
  /// The nodes' label, under which checkpoints list them.
  std::string label;
  std::vector<const OperatorNode*> nodes;

  [[nodiscard]] bool writes_rows() const;
  [[nodiscard]] bool is_decided_by_windows(const Plan& plan) const;
  [[nodiscard]] std::vector<const SourceNode*> sources(const Plan& plan) const;
  [[nodiscard]] UpstreamWindows windows(const Plan& plan) const;
  /// Whether a source dates its records by the clock, so that reading them again gives other results.
  [[nodiscard]] bool uses_processing_time(const Plan& plan) const;
};

[[nodiscard]] std::vector<PlannedOutput> planned_outputs(const Plan& plan);

/// How far the workers have got with an output.
struct OutputProgress {
  /// The lowest and the highest watermark of the output's tasks.
  Time watermark = time_after_all;
  Time highest_watermark = time_before_all;
  /// Results with earlier times may be missing.
  Time whole_from = time_before_all;
};

/// Returns nothing if one of the output's tasks has not yet committed with that output.
[[nodiscard]] std::optional<OutputProgress> progress_of(const PlannedOutput& output, ClusterAccess& cluster,
                                                        const kafka::Checkpoints& checkpoints);

}  // namespace millrace::detail
