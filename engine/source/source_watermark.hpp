#pragma once

#include <algorithm>

#include <millrace/core/time.hpp>

namespace millrace::detail {

/// The watermark of one source partition: the highest event time read from it, less `max_delay`.
class SourceWatermark {
 public:
  /// A record further than this past its Kafka timestamp comes from a wrong clock, and raises nothing.
  static constexpr Duration far_future = std::chrono::days(1);

  SourceWatermark(Duration max_delay, Time from_records, Time from_idleness)
      : max_delay_(max_delay), from_records_(from_records), from_idleness_(from_idleness) {}

  [[nodiscard]] Time get() const { return std::max(from_records_, from_idleness_); }
  [[nodiscard]] Time from_records() const { return from_records_; }
  [[nodiscard]] Time from_idleness() const { return from_idleness_; }

  /// The highest time that has raised it. It orders partitions even when `max_delay` is unlimited.
  [[nodiscard]] Time front() const { return front_; }

  /// The highest time that has raised it, before a restart too.
  [[nodiscard]] Time newest() const {
    return within_limit(from_records_) && max_delay_ != unlimited ? from_records_ + max_delay_ : front_;
  }

  /// The `max_delay`, or if that is unlimited, the least under which no record so far would have been behind.
  [[nodiscard]] Duration limited_delay() const { return max_delay_ == unlimited ? disorder_ : max_delay_; }

  /// How far this time is behind the newest.
  [[nodiscard]] Duration delay_of(Time time) const { return time < newest() ? newest() - time : Duration::zero(); }

  /// Only a rise from idleness puts this time behind the watermark.
  [[nodiscard]] bool behind_idleness(Time time) const { return time < from_idleness_ && time >= from_records_; }

  void raise_by_record(Time time) {
    if (time <= front_) {
      if (max_delay_ == unlimited && time != time_before_all) disorder_ = std::max(disorder_, front_ - time);
      return;
    }
    front_ = time;
    from_records_ = std::max(from_records_, held_back(time, max_delay_));
  }

  /// Returns whether it rose.
  bool raise_by_idleness(Time quiet_since) {
    const Time target = held_back(quiet_since, max_delay_);
    if (target <= get()) return false;
    from_idleness_ = target;
    return true;
  }

  void raise_to(Time watermark) { from_records_ = std::max(from_records_, watermark); }
  void end() { raise_to(time_after_all); }

 private:
  Duration max_delay_;
  Time from_records_;
  Time from_idleness_;
  Time front_ = time_before_all;
  Duration disorder_{};
};

}  // namespace millrace::detail
