#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <millrace/core/time.hpp>

namespace millrace::detail {

/// A date and a time of day, as read from text.
struct Timestamp {
  /// If the text has no zone, this is the time as if it were in UTC. It may be beyond `time_limit`.
  Time time;
  bool has_zone;
};

/// Parses an RFC 3339 time. It also accepts a space in place of the `T`, a missing zone, an offset such as `+0200` or
/// `+02`, and a year with a sign. The fraction is rounded down to milliseconds, and a leap second becomes the last
/// millisecond of its minute.
///
/// Returns nothing if the text has another format. Throws `BadRecord` if it has this format, but no such date or time
/// exists.
[[nodiscard]] std::optional<Timestamp> parse_rfc3339(std::string_view text);

/// Throws the `BadRecord` for a date or a time that does not exist.
[[noreturn, gnu::cold]] void no_such_time(std::string_view text);

/// Parses `YYYY-MM-DD` as the start of that day in UTC. It returns and throws as `parse_rfc3339` does.
[[nodiscard]] std::optional<Time> parse_date(std::string_view text);

/// Returns the nanoseconds that `parse_rfc3339` dropped from a text that it has accepted.
[[nodiscard]] std::int32_t nanos_past_millis(std::string_view text);

/// Like `append_time`, but adds `nanos`, which must be less than a millisecond. It writes six or nine decimals if they
/// are needed.
void append_fine_time(Time time, std::int32_t nanos, std::string& out);

}  // namespace millrace::detail
