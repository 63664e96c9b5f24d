#pragma once

#include <millrace/core/time.hpp>
#include <millrace/engine/graph/operator.hpp>

namespace millrace::detail {

/// Part of a stream: the records with times in `[from, to)` that arrive before their partition's watermark reaches
/// `until`. The default is the whole stream.
struct TimeRange {
  Time from = time_before_all;
  Time to = time_after_all;
  Time until = time_after_all;
};

/// When a range of time is replayed, a record's time may be this far past its Kafka timestamp, and a late record may
/// arrive this long after its window has closed, and the replay still reads it.
inline constexpr Duration range_margin = std::chrono::hours(1);

[[nodiscard]] inline bool is_finite(Time time) { return time != time_before_all && time != time_after_all; }

/// Adds `by` to a bound of a range. An infinite bound stays infinite, and a sum beyond the limit becomes infinite.
[[nodiscard]] Time shifted(Time bound, Duration by);

/// Returns a filter that passes the records within `range`. It throws `Error` for a record that has no time.
[[nodiscard]] BatchStep::Function records_within(TimeRange range);

}  // namespace millrace::detail
