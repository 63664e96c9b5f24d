#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/codec/json/number.hpp>
#include <millrace/core/time.hpp>

namespace millrace {

/// What to do with a local time that a change of the clocks has repeated or skipped.
enum class AmbiguousTime { refuse, earlier, later };

/// The settings for reading text. They match `--time-format`, `--time-zone`, `--decimal-comma`, `--ambiguous-time`,
/// `--null`, `--encoding` and `--join-columns`.
struct TextOptions {
  /// A `std::chrono::parse` pattern, or `epoch-seconds`, `epoch-millis`, `epoch-micros` or `epoch-nanos`.
  std::string time_format;
  /// The IANA zone of times that do not name a zone. If this is empty, they are in UTC.
  std::string time_zone;
  /// True if numbers in text have a decimal comma, as in `1,5`.
  bool decimal_comma = false;
  AmbiguousTime ambiguous_time = AmbiguousTime::refuse;
  /// The words that stand for a missing value, in a CSV cell or bare in JSON.
  std::vector<std::string> null_words;
  /// The encoding of text files, by a name that `iconv` knows. If this is empty, they are UTF-8.
  std::string encoding;
  /// Each is `NAME=FIRST,SECOND`. It gives CSV files a column that holds the other columns, joined by spaces.
  std::vector<std::string> joined_columns;
};

/// Reads the times and numbers that the input spells as text, according to `TextOptions`. It does not guess: ambiguous
/// text causes a `BadRecord` that names the setting which would resolve it. Any thread may use it.
class TextRules {
 public:
  TextRules();
  /// Throws `SetupError` for an unknown zone or format.
  explicit TextRules(TextOptions options);

  [[nodiscard]] const TextOptions& options() const { return options_; }

  /// Reads a time in the `time_format`, or as epoch milliseconds if there is no format. RFC 3339 is always accepted,
  /// and without a format so is any other spelling that can mean only one time.
  /// The result is rounded down to milliseconds. Without a format, a number that could be in another unit is refused.
  [[nodiscard]] Time time(std::string_view text) const;
  [[nodiscard]] Time time(const Json& value) const;
  [[nodiscard]] Time time(const std::string& text) const { return time(std::string_view(text)); }
  [[nodiscard]] Time time(const char* text) const { return time(std::string_view(text)); }

  /// Reads a JSON number, or a string that holds a number. Returns nothing for null or a blank string.
  [[nodiscard]] std::optional<Number> number(const Json& value) const;

  /// Whether the text, without the blanks around it, is one of the `null_words`.
  [[nodiscard]] bool is_null_word(std::string_view text) const;

  /// For the library's own use. Without a format, small numbers up to `largest_count` are accepted as milliseconds. If
  /// `nanos` is not null, it receives the part of the time below a millisecond.
  [[nodiscard]] Time time(std::string_view text, std::int64_t largest_count, std::int32_t* nanos) const;

 private:
  class TimeReader;

  TextOptions options_;
  std::shared_ptr<const TimeReader> times_;
};

namespace detail {

/// Returns `*rules`, or the default rules if `rules` is null.
[[nodiscard]] const TextRules& rules_or_default(const TextRules* rules);

}  // namespace detail
}  // namespace millrace
