#pragma once

#include <optional>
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

}  // namespace millrace::detail
