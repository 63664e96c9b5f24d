#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <millrace/core/time.hpp>

/// Times in the layouts that need `--time-format`: reading them, and telling the user which one they have.
namespace millrace::detail {

struct PatternTime {
  /// As though it were in UTC.
  Time local;
  /// What the fraction holds beyond the milliseconds of `local`.
  std::int32_t nanos = 0;
  std::optional<std::chrono::minutes> offset;
  /// An abbreviation, such as `CET`.
  std::string zone;
};

/// Nothing unless all of the text fits the `std::chrono::parse` pattern.
[[nodiscard]] std::optional<PatternTime> read_by_pattern(std::string_view text, const std::string& pattern);

/// Whether the pattern reads the text as a time from 1900 to 2100.
[[nodiscard]] bool fits_pattern(std::string_view text, const std::string& pattern);

/// Where `%Y` puts a year of two digits.
[[nodiscard]] bool in_first_century(Time time);

/// `--time-format` with the common patterns that fit the text, or else with an example.
[[nodiscard]] std::string suggest_format(std::string_view text);

}  // namespace millrace::detail
