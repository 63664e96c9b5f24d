#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace millrace::detail {

inline constexpr std::array<std::string_view, 12> month_names{"January",   "February", "March",    "April",
                                                              "May",       "June",     "July",     "August",
                                                              "September", "October",  "November", "December"};
inline constexpr std::array<std::string_view, 7> weekday_names{"Sunday",   "Monday", "Tuesday", "Wednesday",
                                                               "Thursday", "Friday", "Saturday"};

struct SpeltTime {
  /// The same time in the form that `parse_rfc3339` reads. It may not exist, as on 30 February.
  std::string rfc3339;
  /// A zone's abbreviation, such as `CET`, if the text has that in place of an offset.
  std::string zone;
  /// The text has no time of day.
  bool is_date = false;
};

/// Reads the spellings of a time that need no `--time-format`, because they start with the year or name the month.
/// Returns nothing for any other text.
[[nodiscard]] std::optional<SpeltTime> read_spelt_time(std::string_view text);

}  // namespace millrace::detail
