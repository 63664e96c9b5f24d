#include <millrace/codec/text/rfc3339.hpp>

#include <algorithm>
#include <array>
#include <cstring>

#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/core/error.hpp>

namespace millrace::detail {
namespace {

/// Returns the value of two digits, or -1 if either character is not a digit.
int two_digits(const char* at) { return is_digit(at[0]) && is_digit(at[1]) ? (at[0] - '0') * 10 + (at[1] - '0') : -1; }

std::optional<std::int64_t> take_year(std::string_view& text) {
  if (text.size() < 4) return std::nullopt;
  if (text[0] != '+' && text[0] != '-') {
    const int century = two_digits(&text.front());
    const int rest = two_digits(text.data() + 2);
    text.remove_prefix(4);
    return (century | rest) < 0 ? std::nullopt : std::optional<std::int64_t>(century * 100 + rest);
  }
  constexpr std::size_t most_digits = 8;
  std::int64_t year = 0;
  std::size_t end = 1;
  for (; end < text.size() && end <= most_digits && is_digit(text[end]); ++end) year = year * 10 + (text[end] - '0');
  if (text[0] == '-') year = -year;
  text.remove_prefix(end);
  return end > 4 ? std::optional(year) : std::nullopt;
}

/// Consumes a fraction of a second, and returns its milliseconds. A point without a digit after it is not consumed.
int take_millis(std::string_view& text) {
  if (text.size() < 2 || text[0] != '.' || !is_digit(text[1])) return 0;
  int millis = 0;
  std::size_t end = 1;
  for (int weight = 100; end < text.size() && is_digit(text[end]); ++end, weight /= 10) {
    millis += (text[end] - '0') * weight;
  }
  text.remove_prefix(end);
  return millis;
}

/// Returns the offset in minutes east of UTC.
std::optional<int> parse_offset(std::string_view text) {
  if (text.empty() || (text.size() == 1 && (text[0] == 'Z' || text[0] == 'z'))) return 0;
  if (text[0] != '+' && text[0] != '-') return std::nullopt;
  if (text.size() != 3 && text.size() != 5 && (text.size() != 6 || text[3] != ':')) return std::nullopt;
  const int hours = two_digits(text.data() + 1);
  const int minutes = text.size() == 3 ? 0 : two_digits(text.data() + text.size() - 2);
  if ((hours | minutes) < 0 || hours > 23 || minutes > 59) return std::nullopt;
  return (text[0] == '-' ? -1 : 1) * (hours * 60 + minutes);
}

/// Caches the last valid `YYYY-MM-DDThh:mm` and the time that it stands for.
class LastMinute {
 public:
  void remember(std::string_view text, Time start) {
    text.copy(text_.data(), text_.size());
    start_ = start;
  }

  /// Returns nothing unless the text starts with the cached minute, and ends with seconds and a `Z`.
  [[nodiscard]] std::optional<Time> read_utc(std::string_view text) const {
    if (text.size() < 20 || std::memcmp(text.data(), text_.data(), text_.size()) != 0 || text[16] != ':')
      return std::nullopt;
    const int second = two_digits(&text[17]);
    text.remove_prefix(19);
    const int millis = take_millis(text);
    if (second < 0 || second > 59 || text.size() != 1 || text[0] != 'Z') return std::nullopt;
    return start_ + Duration(second * 1000 + millis);
  }

 private:
  std::array<char, 16> text_ = {'1', '9', '7', '0', '-', '0', '1', '-', '0', '1', 'T', '0', '0', ':', '0', '0'};
  Time start_;
};

}  // namespace

void no_such_time(std::string_view text) {
  throw BadRecord(
      fmt::format("{} is no real date and time; if it is not year-month-day, pass --time-format", excerpt(text)));
}

std::optional<Timestamp> parse_rfc3339(std::string_view text) {
  // Records arrive roughly in time order, so most have the same minute as the previous record.
  thread_local LastMinute last;
  if (const std::optional<Time> time = last.read_utc(text)) return Timestamp{.time = *time, .has_zone = true};

  std::string_view rest = text;
  const std::optional<std::int64_t> year = take_year(rest);
  constexpr std::string_view shape = "-MM-DDThh:mm:ss";
  if (!year || rest.size() < shape.size()) return std::nullopt;
  const char* at = rest.data();
  if (at[0] != '-' || at[3] != '-' || at[9] != ':' || at[12] != ':') return std::nullopt;
  if (at[6] != 'T' && at[6] != ' ' && at[6] != 't') return std::nullopt;
  const int month = two_digits(at + 1);
  const int day = two_digits(at + 4);
  const int hour = two_digits(at + 7);
  const int minute = two_digits(at + 10);
  const int second = two_digits(at + 13);
  rest.remove_prefix(shape.size());
  const int millis = take_millis(rest);
  const std::optional<int> offset = parse_offset(rest);
  if (!offset || (month | day | hour | minute | second) < 0) return std::nullopt;

  // The calendar repeats every 400 years, and std::chrono::year is too narrow for every valid time.
  constexpr std::chrono::days cycle{146'097};
  const auto date = std::chrono::year(static_cast<int>(*year % 400)) / month / day;
  if (!date.ok() || hour > 23 || minute > 59 || second > 60) no_such_time(text);
  const Time start = std::chrono::sys_days(date) + *year / 400 * cycle + std::chrono::minutes(hour * 60 + minute);
  if (is_digit(text[0])) last.remember(text, start);
  return Timestamp{.time = start - std::chrono::minutes(*offset) + Duration(std::min(second * 1000 + millis, 59'999)),
                   .has_zone = !rest.empty()};
}

std::optional<Time> parse_date(std::string_view text) {
  if (text.size() != std::string_view("YYYY-MM-DD").size()) return std::nullopt;
  const std::optional<Timestamp> start = parse_rfc3339(std::string(text) + "T00:00:00Z");
  return start ? std::optional(start->time) : std::nullopt;
}

std::int32_t nanos_past_millis(std::string_view text) {
  const bool is_leap_second = text.substr(text.find(':') + 4, 2) == "60";
  if (is_leap_second) return 999'999;
  const std::size_t point = text.find('.');
  if (point == std::string_view::npos) return 0;
  std::string_view digits = text.substr(point + 1);
  digits = digits.substr(0, digits.find_first_not_of("0123456789"));
  std::int32_t nanos = 0;
  for (std::size_t place = 3; place < 9; ++place)
    nanos = nanos * 10 + (place < digits.size() ? digits[place] - '0' : 0);
  return nanos;
}

void append_fine_time(Time time, std::int32_t nanos, std::string& out) {
  append_time(time, out);
  if (nanos == 0) return;
  out.pop_back();
  out += nanos % 1000 == 0 ? fmt::format("{:03}Z", nanos / 1000) : fmt::format("{:06}Z", nanos);
}

}  // namespace millrace::detail
