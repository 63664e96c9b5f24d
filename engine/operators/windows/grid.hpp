#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include <millrace/engine/operators/windows/window.hpp>
#include <millrace/engine/shuffle/frame.hpp>

namespace millrace::detail {

/// Divides time into the months, weeks, days or parts of days of a time zone. It caches the last period that it found,
/// so only one thread may use it.
class Calendar {
 public:
  struct Period {
    std::int64_t start = 0;
    std::int64_t end = 0;
  };

  /// `length` is the shape's size or its step. A period starts when local clocks first show its usual start plus the
  /// shape's offset, or jump past that time. Periods of an hour or less ignore changes of the clocks within a day.
  Calendar(const WindowShape& shape, Duration length);

  [[nodiscard]] const Period& period_of(std::int64_t time) const {
    if (time < last_.start || time >= last_.end) last_ = find(time);
    return last_;
  }

 private:
  [[nodiscard]] Period find(std::int64_t time) const;
  [[nodiscard]] std::int64_t start_of(std::int64_t number) const;

  const std::chrono::time_zone* zone_;
  bool is_months_;
  std::int64_t length_;
  /// The length of the periods that follow the local clocks. For months, it is their average length.
  std::int64_t local_length_;
  std::int64_t offset_;
  mutable Period last_;
};

/// The arithmetic of tumbling, hopping, cumulating and calendar windows. A window is identified by its start, in
/// milliseconds. Cumulating windows share their start, so there the word stands for the start of a window's last step,
/// and only `bounds` gives the true start.
struct Grid {
  /// Values below and above every window's start. Adding a duration to them cannot overflow.
  static constexpr std::int64_t below_all = -3 * time_limit.count();
  static constexpr std::int64_t above_all = 3 * time_limit.count();

  explicit Grid(const WindowShape& shape);

  [[nodiscard]] std::int64_t end_of(std::int64_t start) const {
    return calendar ? calendar->period_of(start).end : start + length;
  }
  [[nodiscard]] std::int64_t next(std::int64_t start) const { return calendar ? end_of(start) : start + hop; }

  [[nodiscard]] WindowBounds bounds(std::int64_t start) const {
    return {time_at(cumulates ? steps_around(start).first : start), time_at(end_of(start))};
  }
  /// Does the reverse of `bounds`. For bounds that no window has, it returns a window nearby.
  [[nodiscard]] std::int64_t window_with(WindowBounds window) const {
    return start_before(cumulates ? millis(window.end) - 1 : millis(window.start));
  }

  /// For cumulating windows: the first and the last of the windows that have the same true start as this one.
  [[nodiscard]] Span steps_around(std::int64_t start) const {
    if (start < steps_.first || start > steps_.last) steps_ = find_steps(start);
    return steps_;
  }

  /// The latest start at or before `time`.
  [[nodiscard]] std::int64_t start_before(std::int64_t time) const {
    return calendar ? calendar->period_of(time).start : round_down(time, hop);
  }

  /// The first window whose end is after `watermark`.
  [[nodiscard]] std::int64_t first_ending_after(Time watermark) const {
    if (millis(watermark) <= below_all) return below_all;
    if (millis(watermark) >= above_all) return above_all;
    return calendar ? start_before(millis(watermark)) : start_before(millis(watermark) - length) + hop;
  }

  /// The first window that `watermark` has not closed.
  [[nodiscard]] std::int64_t first_open(Time watermark) const {
    return first_ending_after(held_back(watermark, Duration(lateness)));
  }

  /// The windows that contain `time`.
  [[nodiscard]] Span holding(Time time) const {
    const std::int64_t latest = start_before(millis(time));
    if (hop == size) return {latest, latest};
    return cumulates ? Span{latest, steps_around(latest).last} : Span{first_ending_after(time), latest};
  }

  /// The windows that take a record, and are still open at its watermark. For a late record, `first` is beyond `last`.
  [[nodiscard]] Span taking(const RecordInfo& info) const {
    Span span = holding(info.time);
    if (takes_results) span.last = span.first;
    if (closing_time(span.first) <= millis(info.watermark)) span.first = first_open(info.watermark);
    return span;
  }

  [[nodiscard]] std::int64_t closing_time(std::int64_t start) const { return end_of(start) + lateness; }

  /// The starts of the windows that contain one record are less than this far apart.
  [[nodiscard]] std::int64_t reach() const { return cumulates && calendar ? 2 * size : size; }

  bool cumulates;
  bool takes_results;
  std::int64_t size;
  /// The distance from one window's start to the next, and to its own end.
  std::int64_t hop;
  std::int64_t length;
  std::int64_t offset;
  std::int64_t lateness;
  std::optional<Calendar> calendar;

 private:
  [[nodiscard]] std::int64_t round_down(std::int64_t time, std::int64_t unit) const {
    const std::int64_t past = (time - offset) % unit;
    return time - (past < 0 ? past + unit : past);
  }
  [[nodiscard]] Span find_steps(std::int64_t start) const;

  /// The calendar of whole periods, if `calendar` has their steps.
  std::optional<Calendar> periods_;
  mutable Span steps_{above_all, below_all};
};

}  // namespace millrace::detail
