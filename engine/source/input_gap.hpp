#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include <millrace/core/time.hpp>

namespace millrace::detail {

/// The records of a source partition that lie before the offset at which reading starts.
///
/// A window that would contain any of them is partial, so the task must know their latest event time. That time is
/// estimated from a sample: the last records of the gap if Kafka still has them, and otherwise the first record after
/// the gap.
class InputGap {
 public:
  /// How many offsets before the start are read for the sample.
  static constexpr std::int64_t look_back = 1000;

  /// `sampled_whole` says that the sample will cover the whole gap.
  InputGap(Duration max_delay, bool sampled_whole)
      : max_delay_(max_delay == unlimited || sampled_whole ? Duration::zero() : max_delay) {}

  void add_sample(Time time, std::optional<Time> timestamp) {
    earliest_ = std::min(earliest_, time);
    latest_ = std::max(latest_, time);
    latest_timestamp_ = timestamp && time <= *timestamp ? std::max(latest_timestamp_, *timestamp) : time_after_all;
  }

  [[nodiscard]] bool has_sample() const { return latest_ != time_before_all; }

  /// Returns the event time from which the partition lacks no record. A record that was not sampled can be at most
  /// `max_delay` later than the earliest sample. If no sample is dated after its Kafka timestamp, the other records are
  /// assumed not to be either.
  [[nodiscard]] Time end() const {
    if (!has_sample()) return time_before_all;
    return std::max(latest_, std::min(earliest_ + max_delay_, latest_timestamp_)) + Duration(1);
  }

 private:
  Duration max_delay_;
  Time earliest_ = time_after_all;
  Time latest_ = time_before_all;
  Time latest_timestamp_ = time_before_all;
};

}  // namespace millrace::detail
