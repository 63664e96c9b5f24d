#pragma once

#include <cstdint>
#include <limits>
#include <string>

#include <millrace/core/time.hpp>

namespace millrace {

/// Says which of a key's records make up each record's past, like the frame of `OVER` in SQL. The record itself always
/// belongs to it. Make one with the functions below, which throw `SetupError` for a value that is out of range.
struct OverFrame {
  static constexpr std::int64_t all_records = std::numeric_limits<std::int64_t>::max();

  /// Also leaves out the records that are more than `age` older.
  [[nodiscard]] OverFrame within(Duration age) const;

  std::int64_t records = all_records;
  Duration range = unlimited;
  /// Whether the later records that have the same time belong to the frame too.
  bool has_peers = false;
};

/// The records whose times are in `[time - range, time]`. A key's records with equal times all get the same result.
[[nodiscard]] OverFrame preceding(Duration range);

/// All records up to and including the record's time. A key's records with equal times all get the same result.
[[nodiscard]] OverFrame whole_history();

/// The record and the `count - 1` records before it. Records with equal times are ordered by their origins.
[[nodiscard]] OverFrame last_records(std::int64_t count);

namespace detail {

/// Whether records ever leave the frame.
[[nodiscard]] inline bool is_bounded(const OverFrame& frame) {
  return frame.records != OverFrame::all_records || frame.range != unlimited;
}

/// Returns text such as `the last 5 records`. Signatures hold this text, so its spelling must never change.
[[nodiscard]] std::string describe(const OverFrame& frame);

}  // namespace detail
}  // namespace millrace
