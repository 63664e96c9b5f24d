#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <millrace/core/time.hpp>

/// Reads times in the layouts that need `--time-format`, and suggests a pattern when the user has given none that fits.
namespace millrace::detail {

struct PatternTime {
  /// The local time, as if it were in UTC.
  Time local;
  /// The part of the fraction below the milliseconds of `local`.
  std::int32_t nanos = 0;
  std::optional<std::chrono::minutes> offset;
  /// The zone's abbreviation, such as `CET`, if the text has one.
  std::string zone;
};

/// Reads a time with a `std::chrono::parse` pattern. Returns nothing unless the whole text fits the pattern. After `%S`
/// and one separator, the pattern may also have `%f` for a fraction, or `%L` for a count of milliseconds.
[[nodiscard]] std::optional<PatternTime> read_by_pattern(std::string_view text, const std::string& pattern);

[[nodiscard]] bool has_time_of_day(std::string_view pattern);

/// Returns true if the pattern reads the text as a time between 1900 and 2100.
[[nodiscard]] bool fits_pattern(std::string_view text, const std::string& pattern);

/// Returns true for a time before the year 100. `%Y` gives such a time when the year has only two digits.
[[nodiscard]] bool in_first_century(Time time);

/// Returns advice for a message: `--time-format` with the common patterns that fit the text, or with an example if none
/// does.
[[nodiscard]] std::string suggest_format(std::string_view text);

}  // namespace millrace::detail
