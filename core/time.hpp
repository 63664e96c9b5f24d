#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace millrace {

using Duration = std::chrono::milliseconds;

/// Milliseconds since the epoch. Negative times are valid.
using Time = std::chrono::sys_time<Duration>;

/// A value for `max_delay` under which no record is late, and no final result comes before the end of the input. Only a
/// replay accepts it.
inline constexpr Duration unlimited = Duration::max();

/// A value for `idle_timeout` under which an idle partition holds windows open until it gets another record.
inline constexpr Duration never = Duration::max();

/// Parses a duration such as `500ms`, `5s`, `1m`, `2h` or `7d`. Throws `SetupError` for any other text.
[[nodiscard]] Duration parse_duration(std::string_view text);

/// Returns the shortest text that `parse_duration` reads as this duration.
[[nodiscard]] std::string to_string(Duration duration);

/// Returns the time as RFC 3339, in UTC with milliseconds: `2026-04-10T14:23:00.000Z`.
[[nodiscard]] std::string to_string(Time time);

namespace detail {

/// The watermark before any record has been read, and the watermark after the end of a bounded input.
inline constexpr Time time_before_all = Time::min();
inline constexpr Time time_after_all = Time::max();

/// Times and durations beyond this limit are refused, so that adding a few of them cannot overflow.
inline constexpr Duration time_limit{std::int64_t{1} << 60};

[[nodiscard]] constexpr std::int64_t millis(Time time) { return time.time_since_epoch().count(); }
[[nodiscard]] constexpr Time time_at(std::int64_t milliseconds) { return Time(Duration(milliseconds)); }
[[nodiscard]] constexpr bool within_limit(Time time) { return time >= Time(-time_limit) && time <= Time(time_limit); }

/// Returns `watermark - delay`. An infinite watermark is returned unchanged. With an unlimited delay, every finite
/// watermark becomes `time_before_all`.
[[nodiscard]] constexpr Time held_back(Time watermark, Duration delay) {
  if (watermark == time_after_all) return time_after_all;
  if (watermark == time_before_all || delay == unlimited) return time_before_all;
  return watermark - delay;
}

/// Appends what `to_string` returns. Years outside 0000 to 9999 take ISO 8601's expanded form, with a sign.
void append_time(Time time, std::string& out);

/// Throws `SetupError` unless `least <= duration <= time_limit`. The message calls the duration `what`.
void check_duration(std::string_view what, Duration duration, Duration least = Duration::zero());

}  // namespace detail
}  // namespace millrace
