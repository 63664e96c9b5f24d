#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace millrace {

using Duration = std::chrono::milliseconds;

/// Milliseconds since the epoch. Negative times are valid.
using Time = std::chrono::sys_time<Duration>;

/// As a `max_delay`: nothing is late, and no final result comes before the end of the input. For replays only.
inline constexpr Duration unlimited = Duration::max();

/// As an `idle_timeout`: a quiet partition holds its windows open for as long as it stays quiet.
inline constexpr Duration never = Duration::max();

/// Reads `500ms`, `5s`, `1m`, `2h` or `7d`. Throws `SetupError`.
[[nodiscard]] Duration parse_duration(std::string_view text);

/// The shortest spelling that `parse_duration` reads back.
[[nodiscard]] std::string to_string(Duration duration);

/// RFC 3339 in UTC with milliseconds: `2026-04-10T14:23:00.000Z`.
[[nodiscard]] std::string to_string(Time time);

namespace detail {

/// The watermark before anything is known, and the one after the end of a bounded input.
inline constexpr Time time_before_all = Time::min();
inline constexpr Time time_after_all = Time::max();

/// Times and durations beyond this are refused, so that sums of a few of them cannot overflow.
inline constexpr Duration time_limit{std::int64_t{1} << 60};

[[nodiscard]] constexpr std::int64_t millis(Time time) { return time.time_since_epoch().count(); }
[[nodiscard]] constexpr Time time_at(std::int64_t milliseconds) { return Time(Duration(milliseconds)); }
[[nodiscard]] constexpr bool within_limit(Time time) { return time >= Time(-time_limit) && time <= Time(time_limit); }

/// `watermark - delay`, where infinite watermarks stay infinite and an unlimited delay holds back everything else.
[[nodiscard]] constexpr Time held_back(Time watermark, Duration delay) {
  if (watermark == time_after_all) return time_after_all;
  if (watermark == time_before_all || delay == unlimited) return time_before_all;
  return watermark - delay;
}

/// Appends what `to_string` returns. Years outside 0000 to 9999 take ISO 8601's expanded form, with a sign.
void append_time(Time time, std::string& out);

/// Throws `SetupError`, naming `what`, unless `least <= duration <= time_limit`.
void check_duration(std::string_view what, Duration duration, Duration least = Duration::zero());

}  // namespace detail
}  // namespace millrace
