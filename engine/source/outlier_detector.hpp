#pragma once

#include <cstdint>

#include <millrace/engine/context/counters.hpp>
#include <millrace/engine/io/topics.hpp>
#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail {

/// Finds a record in one source partition whose wrong date has made other records late, so that the summary can name
/// it.
///
/// Such a record makes the watermark leap, while the records after it continue from the old time. After a real pause in
/// the input, they would continue from the new time.
class OutlierDetector {
 public:
  OutlierDetector(const PlannedInput& planned, Counters& counters);

  /// Whether a record is behind its watermark or far ahead of it. The unsigned difference wraps around, so one
  /// comparison covers both.
  [[nodiscard]] bool is_notable(const RecordInfo& info) const {
    return static_cast<std::uint64_t>(millis(info.time)) - static_cast<std::uint64_t>(millis(info.watermark)) >
           usual_lead_;
  }

  /// Call it for each notable record. `watermark` is the partition's watermark after the record.
  void note(const RecordInfo& info, const RawRecord& raw, Time watermark, const Reader& reader);

  /// Call it when the input moves on to another partition.
  void restart() { leap_ = {}; }

 private:
  /// The last record that made the watermark leap.
  struct Leap {
    std::int64_t offset = 0;
    std::int64_t line = 0;
    Time time;
    Time from = time_after_all;
    Time to = time_before_all;
    /// How many records have since continued from the old time.
    int left_behind = 0;
  };

  const std::string& topic_;
  Counters& counters_;
  std::uint64_t usual_lead_;
  Leap leap_;
};

}  // namespace millrace::detail
