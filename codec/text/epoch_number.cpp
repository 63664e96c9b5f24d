#include <millrace/codec/text/epoch_number.hpp>

#include <string>

#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/codec/text/time_pattern.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail {
namespace {

// As milliseconds, these bounds are in the years 1973 and 5138. A number between them gives no likely date in any other
// unit.
constexpr Int128 least_plain_millis = 100'000'000'000;
constexpr Int128 most_plain_millis = 100'000'000'000'000;

// Databases use 31 December 9999 for "no end".
bool is_last_day_of_9999(Int128 milliseconds) {
  return milliseconds >= 253'402'214'400'000 && milliseconds < 253'402'300'800'000;
}

bool has_leading_zero(std::string_view text) { return text.size() > 1 && text[0] == '0' && is_digit(text[1]); }

// Returns the pattern of a date such as 20260410 or 20260410090000, or an empty string if the text is not such a date.
std::string long_digits_pattern(std::string_view text) {
  if (!text.starts_with("19") && !text.starts_with("20")) return "";
  const char* pattern = text.size() == 8    ? "%Y%m%d"
                        : text.size() == 12 ? "%Y%m%d%H%M"
                        : text.size() == 14 ? "%Y%m%d%H%M%S"
                                            : nullptr;
  return pattern != nullptr && fits_pattern(text, pattern) ? pattern : "";
}

// Like `long_digits_pattern`, but also recognizes a year of two digits.
std::string digits_pattern(std::string_view text) {
  if (text.size() == 6 && fits_pattern(text, "%y%m%d")) return "%y%m%d";
  if (text.size() == 12 && has_leading_zero(text) && fits_pattern(text, "%y%m%d%H%M%S")) return "%y%m%d%H%M%S";
  return long_digits_pattern(text);
}

std::string likelier_reading(std::string_view text, Int128 magnitude) {
  if (const std::string pattern = digits_pattern(text); !pattern.empty()) {
    return fmt::format("If it is a date in digits, pass --time-format '{}'", pattern);
  }
  if (has_leading_zero(text)) return "If it is a date in digits, pass its pattern, as in --time-format '%d%m%y'";
  // As days since 1900, this range is from 1954 to 2118.
  if (magnitude > 20'000 && magnitude < 80'000) {
    return "If it is a spreadsheet's count of days, save that column as dates";
  }
  if (magnitude > most_plain_millis * 1000) return "If it is in nanoseconds, pass --time-format epoch-nanos";
  if (magnitude > most_plain_millis) return "If it is in microseconds, pass --time-format epoch-micros";
  return "If it is in seconds, pass --time-format epoch-seconds";
}

}  // namespace

void require_plain_millis(const Decimal& number, Decimal::Floor milliseconds, std::int64_t largest_count) {
  const std::string_view text = number.text();
  const Int128 magnitude = milliseconds.value < 0 ? -milliseconds.value : milliseconds.value;
  if (!has_leading_zero(text)) {
    if (magnitude >= least_plain_millis && magnitude <= most_plain_millis) {
      if (text.size() == 13 || long_digits_pattern(text).empty()) return;
    } else if (magnitude <= largest_count) {
      if (number.is_plain_integer() || (milliseconds.is_exact && magnitude <= largest_count_in_text)) return;
    } else if (is_last_day_of_9999(milliseconds.value)) {
      return;
    }
  }
  throw BadRecord(fmt::format(
      "the time {} has no stated format, and as epoch milliseconds it would be {}. {}. If it is in milliseconds, pass "
      "--time-format epoch-millis, or write it as RFC 3339",
      excerpt(text), to_string(time_at(static_cast<std::int64_t>(milliseconds.value))),
      likelier_reading(text, magnitude)));
}

}  // namespace millrace::detail
