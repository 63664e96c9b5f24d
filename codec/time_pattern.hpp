#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <millrace/core/time.hpp>

/// Times in the layouts that need `--time-format`: reading them, and telling the user which one they have.
namespace millrace::detail {

struct PatternTime {
  /// As though it were in UTC.
  Time local;
  std::optional<std::chrono::minutes> offset;
  /// An abbreviation, such as `CET`.
  std::string zone;
};

/// Nothing unless all of the text fits the `std::chrono::parse` pattern.
[[nodiscard]] std::optional<PatternTime> read_by_pattern(std::string_view text, const std::string& pattern);

/// Where `%Y` puts a year of two digits.
[[nodiscard]] bool in_first_century(Time time);

/// `--time-format` with the common patterns that fit the text, or else with an example.
[[nodiscard]] std::string suggest_format(std::string_view text);

/// Whether a number that was read as epoch milliseconds was probably meant otherwise. Small whole numbers are taken for
/// a count from some start, as in a test.
[[nodiscard]] bool unlikely_as_millis(std::string_view text, Time as_millis);

/// What such a number looks like, and what to do about it.
[[nodiscard]] std::string likelier_reading(std::string_view text, Time as_millis);

}  // namespace millrace::detail
