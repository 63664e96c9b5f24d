#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// Dates and timestamps as SQL has them: days or microseconds since 1970.
namespace millrace::detail::sql {

/// A time zone. Null stands for UTC, which needs no database of zones.
using Zone = const std::chrono::time_zone*;

inline constexpr std::int64_t micros_per_second = 1'000'000;
inline constexpr std::int64_t micros_per_day = 86'400 * micros_per_second;

[[nodiscard]] constexpr std::int64_t floor_div(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

/// Throws `Error` for an unknown name.
[[nodiscard]] Zone zone_named(std::string_view name);

/// These convert between an instant and the time that the zone's clocks show. A time that clocks show twice stands for
/// the earlier instant, and one that they skip is moved forward.
[[nodiscard]] std::int64_t to_local(std::int64_t instant, Zone zone);
[[nodiscard]] std::int64_t to_instant(std::int64_t local, Zone zone);

struct CivilTime {
  /// Throws `Error` if the year is not from 0 to 9999.
  [[nodiscard]] static CivilTime of(std::int64_t micros);
  [[nodiscard]] std::int64_t micros() const;

  std::chrono::year_month_day date;
  std::chrono::hh_mm_ss<std::chrono::microseconds> time;
};

/// Returns the timestamp. Throws `Error` if its year is not from 0 to 9999.
std::int64_t checked_timestamp(__int128_t micros);

/// Keeps `precision` digits of the fraction.
[[nodiscard]] std::int64_t truncate_timestamp(std::int64_t micros, int precision);

/// If the new month lacks the day, its last day is taken.
[[nodiscard]] std::int64_t add_months(std::int64_t micros, std::int64_t months);

/// Reads `2026-04-10`, with or without a time such as ` 14:23:00.5`. Returns nothing for any other text.
[[nodiscard]] std::optional<std::int64_t> parse_timestamp(std::string_view text);

void append_date(std::int64_t days, std::string& out);
/// Appends text such as `2026-04-10 14:23:00.500`, with `precision` digits after the point.
void append_timestamp(std::int64_t micros, int precision, char separator, std::string& out);

}  // namespace millrace::detail::sql
