#pragma once

#include <memory>

#include <millrace/app/correction/changelog_facts.hpp>
#include <millrace/app/correction/difference.hpp>
#include <millrace/app/correction/output_progress.hpp>
#include <millrace/app/replay/replay.hpp>

namespace millrace::detail {

/// Collects from a replay the rows that one output should hold.
class Recomputation {
 public:
  /// The arguments must outlive the result.
  [[nodiscard]] static std::unique_ptr<Recomputation> of(const PlannedOutput& output, ClusterAccess& cluster,
                                                         const ChangelogFacts& facts, StateBackends& temporary);

  explicit Recomputation(StateBackends& temporary) : rows_(temporary) {}
  virtual ~Recomputation() = default;

  [[nodiscard]] virtual KeyedOutput& output() = 0;

  /// Narrows the range that the user has asked for to the rows that workers will not write again.
  void choose_range(const Settings& settings, const OutputProgress& progress, const UpstreamWindows& windows);
  [[nodiscard]] const Difference::Scope& scope() const { return scope_; }
  /// The replay must give all results before this time.
  [[nodiscard]] Time needed_until() const { return collects_all_ ? time_after_all : scope_.to; }

  /// Asks the replay for the output's results.
  virtual void attach(Replay::Capture& capture) = 0;
  /// Call this after the replay. It returns the rows.
  [[nodiscard]] virtual RowTable& finish() { return rows_; }

  enum class Answer : std::uint8_t { no, probably, yes };

  /// Whether a row that the replay has not given should be deleted. That is not so if the output's keys leave out the
  /// window, because the row of an earlier window may then be the right one.
  [[nodiscard]] virtual Answer may_delete() const;

 protected:
  /// Limits the scope further. `closed_until` starts as the output's watermark.
  virtual void narrow(Difference::Scope& /*scope*/, const OutputProgress& /*progress*/) const {}
  /// Whether early results are listed with the times at which they were written.
  [[nodiscard]] virtual bool misdates_early_results() const { return false; }

  [[nodiscard]] bool wants(Time time) const { return collects_all_ || (time >= scope_.from && time < scope_.to); }
  void put(const OutputRow& row);
  void erase(const std::string& id) { rows_.erase(id); }

 private:
  RowTable rows_;
  Difference::Scope scope_;
  UpstreamWindows windows_;
  /// The results from outside the range are collected too, because a row in the range may have one of their keys.
  bool collects_all_ = false;

  // What the results have shown about their keys.
  std::optional<Time> first_time_;
  bool has_several_times_ = false;
  bool has_reused_keys_ = false;
  bool has_undated_keys_ = false;
};

}  // namespace millrace::detail
