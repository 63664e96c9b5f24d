#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <millrace/core/time.hpp>

namespace millrace::detail {

/// A date and a time of day, as read from text.
struct Timestamp {
  /// If the text has no zone, as though it were in UTC. It may be beyond `time_limit`.
  Time time;
  bool has_zone;
};

/// RFC 3339, and its close kin: a space for the `T`, no zone, an offset as `+0200` or `+02`, a year with a sign. The
/// fraction is floored to milliseconds, and a leap second is the last millisecond of its minute. Nothing if the text
/// has another shape; throws `BadRecord` if it has this one but no such date or time exists.
[[nodiscard]] std::optional<Timestamp> parse_rfc3339(std::string_view text);

/// The nanoseconds that `parse_rfc3339` drops from a text that it has read.
[[nodiscard]] std::int32_t nanos_past_millis(std::string_view text);

/// As `append_time`, with six or nine decimals if `nanos`, which is less than a millisecond, needs them.
void append_fine_time(Time time, std::int32_t nanos, std::string& out);

}  // namespace millrace::detail
