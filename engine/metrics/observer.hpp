#pragma once

#include <deque>
#include <map>
#include <string>
#include <string_view>

#include <millrace/engine/io/clock.hpp>
#include <millrace/engine/io/topics.hpp>
#include <millrace/engine/metrics/trend.hpp>
#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail {

/// Notes what one worker does, for metrics and the page. It belongs to that worker's thread, so that noting takes no
/// lock. Unlike `Counters` it is not rolled back: work that is done again is noted again.
class MetricsRecorder {
 public:
  /// Both must outlive it.
  MetricsRecorder(const Plan& plan, const Clock& clock, Trend::Keeps keeps);

  /// These last as long as the observer.
  [[nodiscard]] std::uint64_t& edge(std::size_t node, std::size_t input) { return edges_[node][input]; }
  [[nodiscard]] Arrivals& arrivals(const std::string& topic);
  [[nodiscard]] Trend& trend(const std::string& topic) { return trends_.try_emplace(topic, keeps_).first->second; }

  void note_late(const RecordInfo& info);
  void note_bad(const Origin& origin, std::string_view cause);

  /// Call it when a source is done with a record. If the last incident was about it, that gets its contents.
  void attach(std::string_view topic, std::int32_t partition, const RawRecord& raw) {
    if (unattached_ != nullptr) [[unlikely]]
      attach_contents({topic, partition, raw.offset}, raw);
  }

  /// Fills in what it has noted.
  void add_to(Report& report) const;

  Distribution commits = Distribution::empty();
  std::uint64_t rebalances = 0;
  std::uint64_t rollbacks = 0;

 private:
  struct Noted {
    Incident incident;
    /// Of a late record, whose cause is put into words only for a report.
    Time time;
    Time watermark;
  };

  Noted& note(std::deque<Noted>& recent, const Origin& origin);
  void attach_contents(const Origin& origin, const RawRecord& raw);

  const Plan& plan_;
  const Clock& clock_;
  Trend::Keeps keeps_;
  std::vector<std::vector<std::uint64_t>> edges_;
  ByName<Arrivals> arrivals_;
  ByName<Trend> trends_;
  /// Newest first.
  std::deque<Noted> late_;
  std::deque<Noted> bad_;
  Incident* unattached_ = nullptr;
};

}  // namespace millrace::detail
