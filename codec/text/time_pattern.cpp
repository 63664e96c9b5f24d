#include <millrace/codec/text/time_pattern.hpp>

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
  read.nanos = static_cast<std::int32_t>(
      std::chrono::duration_cast<std::chrono::nanoseconds>(local.time_since_epoch() - read.local.time_since_epoch())
          .count());
  if (offset != no_offset) read.offset = offset;
  return read;
}

}  // namespace

// `%S` accepts only as many decimals as the tick has. So the second attempt uses nanoseconds, in 128 bits because 64
// would span too few years.
std::optional<PatternTime> read_by_pattern(std::string_view text, const std::string& pattern) {
  const std::optional<PatternTime> read = read_in_ticks<std::chrono::microseconds>(text, pattern);
  return read ? read : read_in_ticks<std::chrono::duration<__int128_t, std::nano>>(text, pattern);
}

bool fits_pattern(std::string_view text, const std::string& pattern) {
  using std::chrono::sys_days, std::chrono::year;
  const std::optional<PatternTime> read = read_in_ticks<std::chrono::microseconds>(text, pattern);
  return read && read->local > sys_days(year(1900) / 1 / 1) && read->local < sys_days(year(2100) / 1 / 1);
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
      if (fits_pattern(text.substr(0, 64), pattern))
        fitting += fmt::format("{}'{}'", fitting.empty() ? "" : " or ", pattern);
    }
  }
  return fitting.empty() ? "--time-format with a pattern of its own, such as '%d/%m/%Y %H:%M'"
                         : "--time-format " + fitting;
}

}  // namespace millrace::detail
