#pragma once

#include <deque>
#include <string_view>

#include <millrace/engine/context/task_listener.hpp>
#include <millrace/engine/io/clock.hpp>
#include <millrace/engine/io/topics.hpp>
#include <millrace/engine/metrics/result_log.hpp>
#include <millrace/engine/planner/plan.hpp>
#include <millrace/engine/runtime/worker.hpp>

namespace millrace::detail {

/// Records what one worker does, for the metrics and the web page. Only that worker's thread uses the recorder, so
/// recording takes no lock. Unlike `Counters`, its counts are never rolled back: work that is repeated is recorded
/// again.
class MetricsRecorder final : public TaskListener {
 public:
  /// The plan and the clock must outlive the recorder. It keeps `result_bytes` of each topic's latest results.
  MetricsRecorder(const Plan& plan, const Clock& clock, std::size_t result_bytes = ResultLog::live_bytes);

  /// Call this before a live worker starts, so that only committed results are reported.
  void commit_results();

  void on_commit(Duration took) override;
  void on_rollback() override;
  void on_rebalance() override { ++rebalances_; }
  [[nodiscard]] std::uint64_t* edge_counter(std::size_t node, int input) override { return &edges_[node][input]; }
  [[nodiscard]] bool watches_records() const override { return true; }
  void on_arrival(const PlannedInput& source, Duration delay, bool is_behind_watermark) override;
  void on_records_done(const PlannedInput& source, std::int32_t partition, std::span<const RawRecord> records) override;
  void on_late_record(const RecordInfo& info) override;
  void on_bad_record(const Origin& origin, std::string_view cause) override;
  void on_result(const OperatorNode& sink, Time time, std::string_view key,
                 std::optional<std::string_view> value) override;

  [[nodiscard]] Time now() const { return clock_.now(); }

  /// Copies everything that has been recorded into `report`.
  void add_to(Report& report) const;

 private:
  struct Noted {
    Incident incident;
    /// Set only for a late record. The text of its cause is built from these when a report is made.
    Time time;
    Time watermark;
  };

  Noted& note(std::deque<Noted>& recent, const Origin& origin);

  const Plan& plan_;
  const Clock& clock_;
  Distribution commits_ = Distribution::empty();
  std::uint64_t rebalances_ = 0;
  std::uint64_t rollbacks_ = 0;
  std::vector<std::vector<std::uint64_t>> edges_;
  ByName<Arrivals> arrivals_;
  ByName<ResultLog> results_;
  /// The entries of those two maps, indexed by node. Most are null.
  std::vector<Arrivals*> arrivals_of_node_;
  std::vector<ResultLog*> results_of_node_;
  /// Newest first.
  std::deque<Noted> late_;
  std::deque<Noted> bad_;
  /// An incident has been noted, and its source has yet to supply the record's key and value.
  bool awaits_records_ = false;
};

/// Says what a worker is doing. Call it on the worker's thread, between steps. Without a recorder, the report says only
/// whether the worker is running.
[[nodiscard]] Report make_report(const Worker& worker, const MetricsRecorder* recorder);

}  // namespace millrace::detail
