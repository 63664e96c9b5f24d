#include <millrace/codec/text/time_pattern.hpp>

#include <algorithm>
#include <array>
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

// `%S` accepts only as many decimals as the tick has. So the second attempt uses nanoseconds, in 128 bits because 64
// would span too few years. And it accepts a single digit only if the tick has no decimals.
std::optional<PatternTime> read_by_standard_pattern(std::string_view text, const std::string& pattern) {
  std::optional<PatternTime> read = read_in_ticks<std::chrono::microseconds>(text, pattern);
  if (!read) read = read_in_ticks<std::chrono::duration<__int128_t, std::nano>>(text, pattern);
  return read ? read : read_in_ticks<std::chrono::seconds>(text, pattern);
}

// `at` is the place in the pattern of the separator before `%f` or `%L`. The standard has neither, so the fraction is
// cut out of the text at each such separator in turn, until the rest fits.
std::optional<PatternTime> read_with_fraction(std::string_view text, const std::string& pattern, std::size_t at) {
  const std::string standard = std::string(pattern).erase(at, 3);
  const bool counts_millis = pattern[at + 2] == 'L';
  for (std::size_t mark = text.size();
       mark > 0 && (mark = text.rfind(pattern[at], mark - 1)) != std::string_view::npos;) {
    const std::size_t end = std::min(text.find_first_not_of("0123456789", mark + 1), text.size());
    const std::string_view digits = text.substr(mark + 1, end - mark - 1);
    if (digits.empty() || digits.size() > (counts_millis ? 3U : 9U)) continue;
    std::optional<PatternTime> read = read_by_standard_pattern(std::string(text).erase(mark, end - mark), standard);
    if (!read) continue;
    const int nanos =
        counts_millis ? std::stoi(std::string(digits)) * 1'000'000 : std::stoi(fmt::format("{:0<9}", digits));
    read->local += Duration(nanos / 1'000'000);
    read->nanos = nanos % 1'000'000;
    return read;
  }
  return std::nullopt;
}

}  // namespace

std::optional<PatternTime> read_by_pattern(std::string_view text, const std::string& pattern) {
  constexpr std::size_t longest_time = 256;
  if (text.size() > longest_time) return std::nullopt;
  const std::size_t fraction = std::min(pattern.find("%f"), pattern.find("%L"));
  if (fraction != std::string::npos && fraction > 0) {
    if (std::optional<PatternTime> read = read_with_fraction(text, pattern, fraction - 1)) return read;
    // Programs often leave out a fraction of zero.
    return read_by_standard_pattern(text, std::string(pattern).erase(fraction - 1, 3));
  }
  return read_by_standard_pattern(text, pattern);
}

bool has_time_of_day(std::string_view pattern) {
  return std::ranges::any_of(std::array{"%H", "%I", "%T", "%R", "%r", "%c", "%X", "%M"},
                             [&](const char* field) { return pattern.find(field) != std::string_view::npos; });
}

bool fits_pattern(std::string_view text, const std::string& pattern) {
  using std::chrono::sys_days, std::chrono::year;
  const std::optional<PatternTime> read = read_by_pattern(text, pattern);
  return read && read->local > sys_days(year(1900) / 1 / 1) && read->local < sys_days(year(2100) / 1 / 1);
}

bool in_first_century(Time time) {
  constexpr std::chrono::sys_days year_100(std::chrono::year(100) / 1 / 1);
  return time < year_100;
}

std::string suggest_format(std::string_view text) {
  std::string fitting;
  for (const char* date : {"%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%d.%m.%Y",
                           "%d-%m-%Y", "%m-%d-%Y", "%d-%b-%y", "%Y%m%d"}) {
    for (const char* time :
         {"", " %H:%M", "T%H:%M", " %H:%M:%S", " %H:%M:%S:%L", "-%H:%M:%S:%L", " %I:%M %p", " %I:%M:%S %p"}) {
      const std::string pattern = std::string(date) + time;
      if (!fits_pattern(text.substr(0, 64), pattern)) continue;
      fitting += fmt::format("{}'{}'", fitting.empty() ? "" : " or ", pattern);
      break;
    }
  }
  return fitting.empty() ? "--time-format with a pattern of its own, such as '%d/%m/%Y %H:%M'"
                         : "--time-format " + fitting;
}

}  // namespace millrace::detail
