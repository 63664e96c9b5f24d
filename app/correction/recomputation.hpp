#pragma once

#include <memory>

#include <millrace/app/correction/changelog_facts.hpp>
#include <millrace/app/correction/keyed_output.hpp>
#include <millrace/app/correction/output_progress.hpp>
#include <millrace/app/replay/replay.hpp>

namespace millrace::detail {

/// Collects from a replay the rows that one output should hold.
class Recomputation {
 public:
  /// The arguments must outlive the result.
  [[nodiscard]] static std::unique_ptr<Recomputation> of(const PlannedOutput& output, ClusterAccess& cluster,
                                                         const ChangelogFacts& facts, StateBackends& temporary);

  explicit Recomputation(StateBackends& temporary) : rows(temporary) {}
  virtual ~Recomputation() = default;

  [[nodiscard]] virtual KeyedOutput& output() = 0;
  /// Narrows the range to the rows that workers will not write again.
  virtual void limit_range(const OutputProgress& progress) { to = std::min(to, progress.watermark); }
  /// Asks the replay for the output's results.
  virtual void attach(Replay::Capture& capture) = 0;
  /// Call this after the replay.
  virtual void finish() {}

  /// Only the results with event times in `[from, to)` are collected.
  Time from = time_before_all;
  Time to = time_after_all;
  /// Whether the keys of later results are collected too, so that their rows are not taken for vanished ones.
  bool needs_later_keys = false;
  RowTable rows;
  /// Whether results with different times have had the same key.
  bool has_reused_keys = false;

 protected:
  [[nodiscard]] bool wants(Time time) const { return time >= from && time < to; }
  void put(const OutputRow& row);
};

}  // namespace millrace::detail
