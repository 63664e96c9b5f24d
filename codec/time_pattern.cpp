#include <millrace/codec/time_pattern.hpp>

#include <sstream>

#include <fmt/format.h>

namespace millrace::detail {
namespace {

template <class Tick>
std::optional<PatternTime> read_in_ticks(std::string_view text, const std::string& pattern) {
  thread_local std::istringstream in = [] {
    std::istringstream stream;
    stream.imbue(std::locale::classic());
    return stream;
  }();
  in.clear();
  in.str(std::string(text));
  std::chrono::local_time<Tick> local;
  PatternTime read;
  constexpr auto no_offset = std::chrono::minutes::min();
  auto offset = no_offset;
  std::chrono::from_stream(in, pattern.c_str(), local, &read.zone, &offset);
  if (in.fail() || in.rdbuf()->in_avail() > 0) return std::nullopt;
  read.local = Time(std::chrono::floor<Duration>(local.time_since_epoch()));
  if (offset != no_offset) read.offset = offset;
  return read;
}

bool fits(std::string_view text, const std::string& pattern) {
  using std::chrono::sys_days, std::chrono::year;
  const std::optional<PatternTime> read = read_in_ticks<std::chrono::microseconds>(text, pattern);
  return read && read->local > sys_days(year(1900) / 1 / 1) && read->local < sys_days(year(2100) / 1 / 1);
}

// The pattern of a date such as 20260410 or 20260410090000, or nothing.
std::string digits_pattern(std::string_view text) {
  if (!text.starts_with("19") && !text.starts_with("20")) return "";
  std::string pattern = text.size() == 8    ? "%Y%m%d"
                        : text.size() == 12 ? "%Y%m%d%H%M"
                        : text.size() == 14 ? "%Y%m%d%H%M%S"
                                            : "";
  return !pattern.empty() && fits(text, pattern) ? pattern : "";
}

// Days since 1900 with a fraction, from 1954 to 2118.
bool is_day_count(std::string_view text, Time as_millis) {
  return millis(as_millis) > 20'000 && millis(as_millis) < 80'000 && text.find('.') != std::string_view::npos;
}

// The unit in which the number is a likely date, if as milliseconds it is not: early 1970 to 1973, or after 5138.
std::string_view likelier_unit(std::int64_t number) {
  if (number > 100'000'000'000'000'000) return "nanos";
  if (number > 100'000'000'000'000) return "micros";
  return number > 10'000'000 && number < 100'000'000'000 ? "seconds" : "";
}

}  // namespace

// `%S` takes only as many decimals as the tick has, and 64 bits of nanoseconds span too few years.
std::optional<PatternTime> read_by_pattern(std::string_view text, const std::string& pattern) {
  const std::optional<PatternTime> read = read_in_ticks<std::chrono::microseconds>(text, pattern);
  return read ? read : read_in_ticks<std::chrono::duration<__int128_t, std::nano>>(text, pattern);
}

bool in_first_century(Time time) {
  constexpr std::chrono::sys_days year_100(std::chrono::year(100) / 1 / 1);
  return time < year_100;
}

std::string suggest_format(std::string_view text) {
  std::string fitting;
  for (const char* date :
       {"%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%Y"}) {
    for (const char* time : {"", " %H:%M", "T%H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"}) {
      const std::string pattern = std::string(date) + time;
      if (fits(text.substr(0, 64), pattern)) fitting += fmt::format("{}'{}'", fitting.empty() ? "" : " or ", pattern);
    }
  }
  return fitting.empty() ? "--time-format with a pattern of its own, such as '%d/%m/%Y %H:%M'"
                         : "--time-format " + fitting;
}

bool unlikely_as_millis(std::string_view text, Time as_millis) {
  return !likelier_unit(millis(as_millis)).empty() || is_day_count(text, as_millis) || !digits_pattern(text).empty();
}

std::string likelier_reading(std::string_view text, Time as_millis) {
  if (is_day_count(text, as_millis)) return "a spreadsheet's count of days: if so, save that column as dates";
  if (const std::string pattern = digits_pattern(text); !pattern.empty()) {
    return fmt::format("a date in digits: if so, pass --time-format '{}'", pattern);
  }
  const std::string_view unit = likelier_unit(millis(as_millis));
  return fmt::format("{}{}: if so, pass --time-format epoch-{}", unit, unit == "seconds" ? "" : "econds", unit);
}

}  // namespace millrace::detail
