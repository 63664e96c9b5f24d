#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include <millrace/engine/source/input.hpp>

namespace millrace::detail {

/// The watermark of one source partition: the highest event time read from it, less `max_delay`.
class SourceWatermark {
 public:
  /// A record that is dated more than this after its Kafka timestamp comes from a wrong clock, and does not raise the
  /// watermark.
  static constexpr Duration far_future = std::chrono::days(1);

  SourceWatermark(Duration max_delay, Time from_records, Time from_idleness)
      : max_delay_(max_delay), from_records_(from_records), from_idleness_(from_idleness) {}

  [[nodiscard]] Time get() const { return std::max(from_records_, from_idleness_); }
  [[nodiscard]] Time from_records() const { return from_records_; }
  [[nodiscard]] Time from_idleness() const { return from_idleness_; }

  /// The highest event time that has raised the watermark in this run. It can rank partitions even when `max_delay` is
  /// unlimited.
  [[nodiscard]] Time front() const { return front_; }

  /// The highest event time that has raised the watermark, in earlier runs too.
  [[nodiscard]] Time newest() const {
    return within_limit(from_records_) && max_delay_ != unlimited ? from_records_ + max_delay_ : front_;
  }

  /// Returns `max_delay`. If that is unlimited, it returns the least delay under which no record so far would have been
  /// behind the watermark.
  [[nodiscard]] Duration limited_delay() const { return max_delay_ == unlimited ? disorder_ : max_delay_; }

  /// Returns how far `time` is behind `newest()`.
  [[nodiscard]] Duration delay_of(Time time) const { return time < newest() ? newest() - time : Duration::zero(); }

  /// Whether `time` is behind the watermark only because idleness has raised the watermark.
  [[nodiscard]] bool behind_idleness(Time time) const { return time < from_idleness_ && time >= from_records_; }

  void raise_by_record(Time time) {
    if (time <= front_) {
      if (max_delay_ == unlimited && time != time_before_all) disorder_ = std::max(disorder_, front_ - time);
      return;
    }
    front_ = time;
    from_records_ = std::max(from_records_, held_back(time, max_delay_));
  }

  /// Returns whether the watermark rose.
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

/// Decides when the watermark of one source partition moves: with its records' times, when it has been quiet for its
/// `idle_timeout`, and at the end of its input.
class WatermarkGenerator {
 public:
  /// The broker's confirmation that a partition has had no record for some time.
  struct Silence {
    /// On the wall clock.
    Time confirmed_at;
    Duration length{};
  };

  /// The context and the input must outlive it. It goes on from `resume`, unless that is null.
  WatermarkGenerator(const TaskContext& context, const Input& input, const InputCheckpoint* resume);

  /// The watermark itself. A rollback to a savepoint assigns to it.
  [[nodiscard]] SourceWatermark& current() { return watermark_; }
  [[nodiscard]] const SourceWatermark& current() const { return watermark_; }

  /// Raises the watermark for a record with this event time. Returns false if the time comes from a wrong clock, and so
  /// is ignored.
  bool on_record(const RawRecord& raw, Time time) {
    if (is_capped_ && raw.timestamp && time > *raw.timestamp) return on_record_ahead(raw, time);
    watermark_.raise_by_record(time);
    return true;
  }

  /// Counts and logs a record that is behind the watermark only because idleness had raised it.
  void note_behind_idleness(const RawRecord& raw, Time time);

  /// Call it after each batch that had records.
  void on_batch(std::optional<Time> last_timestamp);
  /// Call it when the reader had nothing to give. Returns whether there is something new to commit.
  bool on_empty_read() { return source_.processing_time ? follow_clock() : check_idleness(); }
  /// Call it when the input moves on to another partition.
  void restart() {
    watermark_ = {planned_.time_based ? *source_.max_delay : unlimited, time_before_all, time_before_all};
  }
  /// Call it when a bounded input has ended.
  void on_end() { watermark_.raise_to(watermark_at_end()); }

  /// Whether the partition is a table that is to be read to its end before the streams that wait for it.
  [[nodiscard]] bool loading() const;
  /// Ends the loading if the whole table has been read, and returns whether it did.
  bool check_loaded();

  /// Whether no record can raise the watermark beyond its own Kafka timestamp.
  [[nodiscard]] bool is_capped() const { return is_capped_; }
  /// Whether a recent record was dated so far past its Kafka timestamp that results wait because of the cap.
  [[nodiscard]] bool capped_lately() const { return last_capped_ >= 0 && input_.position() - last_capped_ <= 100; }

  /// When the partition last gave a record or, before the first, when it was opened.
  [[nodiscard]] Time last_record_at() const { return last_record_at_; }
  [[nodiscard]] std::optional<Silence> confirmed_silence() const;
  /// Whether the partition has been quiet for its `idle_timeout`. That is worked out only at the end of a replay, or if
  /// other partitions follow this one.
  [[nodiscard]] bool is_quiet() const { return is_quiet_; }

 private:
  bool on_record_ahead(const RawRecord& raw, Time time);
  [[nodiscard]] Time watermark_at_end();
  [[nodiscard]] bool is_worth_raising_to(Time watermark, Time now) const;
  bool check_idleness();
  bool follow_clock();

  const TaskContext& context_;
  const Input& input_;
  const PlannedInput& planned_;
  const SourceNode& source_;
  SourceWatermark watermark_;
  bool is_capped_;
  bool cap_reported_ = false;
  /// The offset of the last record that was noticeably past its Kafka timestamp.
  std::int64_t last_capped_ = -1;
  Time last_record_at_;
  std::optional<Time> last_timestamp_;
  /// When the watermark last rose without a record or, before that, when the partition was opened.
  Time idled_at_ = last_record_at_;
  bool is_quiet_ = false;
};

}  // namespace millrace::detail
