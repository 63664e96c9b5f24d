#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/codec/json/number.hpp>
#include <millrace/core/time.hpp>

namespace millrace {

/// As `--time-format`, `--time-zone` and `--decimal-comma`.
struct TextOptions {
  /// A `std::chrono::parse` pattern, or `epoch-seconds`, `epoch-millis`, `epoch-micros` or `epoch-nanos`.
  std::string time_format;
  /// The IANA zone of times that name none. UTC if empty.
  std::string time_zone;
  /// Whether numbers in text are written `1,5`.
  bool decimal_comma = false;
};

/// How a run reads the times and numbers that its input spells as text. What could be read in two ways is refused with
/// a `BadRecord` that names the setting which settles it. Safe from any thread.
class TextRules {
 public:
  TextRules();
  /// Throws `SetupError` for an unknown zone or format.
  explicit TextRules(TextOptions options);

  [[nodiscard]] const TextOptions& options() const { return options_; }

  /// Reads the time format if there is one, else epoch milliseconds; and RFC 3339 in either case. Floors to
  /// milliseconds. Without a format, a number that may be in another unit is refused.
  [[nodiscard]] Time time(std::string_view text) const;
  [[nodiscard]] Time time(const Json& value) const;
  [[nodiscard]] Time time(const std::string& text) const { return time(std::string_view(text)); }
  [[nodiscard]] Time time(const char* text) const { return time(std::string_view(text)); }

  /// A JSON number, or a string that holds one. Nothing for null or a blank string.
  [[nodiscard]] std::optional<Number> number(const Json& value) const;

  /// For the library: `time`, with the largest small number that counts as milliseconds when there is no format. If
  /// `nanos` is not null, it gets what the text holds beyond milliseconds.
  [[nodiscard]] Time time(std::string_view text, std::int64_t largest_count, std::int32_t* nanos) const;

 private:
  class TimeReader;

  TextOptions options_;
  std::shared_ptr<const TimeReader> times_;
};

namespace detail {

/// `*rules`, or the defaults for null.
[[nodiscard]] const TextRules& rules_or_default(const TextRules* rules);

}  // namespace detail
}  // namespace millrace
