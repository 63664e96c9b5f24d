#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include <millrace/engine/operators/windows/window.hpp>
#include <millrace/engine/shuffle/frame.hpp>

namespace millrace::detail {

/// Divides time into the days of a time zone. It caches the last day that it found, so only one thread may use it.
class Calendar {
 public:
  struct Day {
    std::int64_t start = 0;
    std::int64_t end = 0;
  };

  /// A day starts when local clocks first show `offset` milliseconds after midnight, or jump past that time.
  Calendar(const std::chrono::time_zone& zone, std::int64_t offset) : zone_(&zone), offset_(offset) {}

  [[nodiscard]] const Day& day_of(std::int64_t time) const {
    if (time < last_.start || time >= last_.end) last_ = find(time);
    return last_;
  }

 private:
  [[nodiscard]] Day find(std::int64_t time) const;
  [[nodiscard]] std::int64_t start_of(std::int64_t day) const;

  const std::chrono::time_zone* zone_;
  std::int64_t offset_;
  mutable Day last_;
};

/// The arithmetic of tumbling windows, hopping windows and days. A window is identified by its start, in milliseconds.
struct Grid {
  /// Values below and above every window's start. Adding a duration to them cannot overflow.
  static constexpr std::int64_t below_all = -3 * time_limit.count();
  static constexpr std::int64_t above_all = 3 * time_limit.count();

  explicit Grid(const WindowShape& shape)
      : size(shape.size.count()),
        hop(shape.hop.count()),
        offset(shape.offset.count()),
        lateness(shape.lateness.count()) {
    if (shape.zone != nullptr) calendar.emplace(*shape.zone, offset);
  }

  [[nodiscard]] std::int64_t end_of(std::int64_t start) const {
    return calendar ? calendar->day_of(start).end : start + size;
  }
  [[nodiscard]] std::int64_t next(std::int64_t start) const { return calendar ? end_of(start) : start + hop; }

  /// The latest start at or before `time`.
  [[nodiscard]] std::int64_t start_before(std::int64_t time) const {
    if (calendar) return calendar->day_of(time).start;
    const std::int64_t past = (time - offset) % hop;
    return time - (past < 0 ? past + hop : past);
  }

  /// The first window whose end is after `watermark`.
  [[nodiscard]] std::int64_t first_ending_after(Time watermark) const {
    if (millis(watermark) <= below_all) return below_all;
    if (millis(watermark) >= above_all) return above_all;
    return calendar ? start_before(millis(watermark)) : start_before(millis(watermark) - size) + hop;
  }

  /// The first window that `watermark` has not closed.
  [[nodiscard]] std::int64_t first_open(Time watermark) const {
    return first_ending_after(held_back(watermark, Duration(lateness)));
  }

  /// The windows that contain `time`.
  [[nodiscard]] Span holding(Time time) const {
    const std::int64_t last = start_before(millis(time));
    return {hop == size ? last : first_ending_after(time), last};
  }

  /// The windows that contain a record and are still open at its watermark. For a late record, `first` is beyond
  /// `last`.
  [[nodiscard]] Span taking(const RecordInfo& info) const {
    Span span = holding(info.time);
    if (closing_time(span.first) <= millis(info.watermark)) span.first = first_open(info.watermark);
    return span;
  }

  [[nodiscard]] std::int64_t closing_time(std::int64_t start) const { return end_of(start) + lateness; }

  std::int64_t size;
  std::int64_t hop;
  std::int64_t offset;
  std::int64_t lateness;
  std::optional<Calendar> calendar;
};

}  // namespace millrace::detail
