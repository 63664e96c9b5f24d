#include <millrace/core/time.hpp>

#include <array>
#include <charconv>

#include <fmt/format.h>

#include <millrace/core/error.hpp>

namespace millrace {
namespace {

struct Unit {
  std::string_view name;
  std::int64_t millis;
};
constexpr std::array<Unit, 6> units{
    {{"d", 86'400'000}, {"h", 3'600'000}, {"m", 60'000}, {"min", 60'000}, {"s", 1000}, {"ms", 1}}};

template <int Width>
void put_digits(std::int64_t value, char* at) {
  auto rest = static_cast<unsigned>(value);
  for (int i = Width - 1; i >= 0; --i, rest /= 10) at[i] = static_cast<char>('0' + rest % 10);
}

}  // namespace

Duration parse_duration(std::string_view text) {
  if (text == "0") return Duration::zero();
  std::uint64_t count = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  for (const Unit& unit : units) {
    if (rest == text.data() || text.substr(rest - text.data()) != unit.name) continue;
    if (error != std::errc() || count > static_cast<std::uint64_t>(detail::time_limit.count() / unit.millis)) {
      throw SetupError(fmt::format("the duration '{}' is beyond the limit of 2^60 ms", text));
    }
    return Duration(static_cast<std::int64_t>(count) * unit.millis);
  }
  throw SetupError(
      fmt::format("'{}' is not a duration; write a whole number and a unit: 500ms, 5s, 1m, 2h or 7d", text));
}

std::string to_string(Duration duration) {
  if (duration == unlimited) return "unlimited";
  if (duration == Duration::zero()) return "0s";
  const Unit* unit = units.data();
  while (duration.count() % unit->millis != 0) ++unit;
  return fmt::format("{}{}", duration.count() / unit->millis, unit->name);
}

std::string to_string(Time time) {
  std::string text;
  detail::append_time(time, text);
  return text;
}

void detail::append_time(Time time, std::string& out) {
  // The calendar repeats every 400 years, and std::chrono::year is too narrow for every valid time.
  constexpr std::int64_t days_in_cycle = 146'097;
  constexpr std::int64_t day = 86'400'000;
  const std::int64_t of_day = (millis(time) % day + day) % day;
  const std::int64_t days = millis(time) / day - (millis(time) % day < 0 ? 1 : 0);
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days % days_in_cycle))};
  const std::int64_t year = static_cast<int>(date.year()) + days / days_in_cycle * 400;
  const bool usual_year = year >= 0 && year <= 9999;
  if (!usual_year) out += fmt::format("{:+07}", year);
  auto text = std::to_array("YYYY-MM-DDThh:mm:ss.sssZ");
  put_digits<4>(year, text.data());
  put_digits<2>(static_cast<unsigned>(date.month()), &text[5]);
  put_digits<2>(static_cast<unsigned>(date.day()), &text[8]);
  put_digits<2>(of_day / 3'600'000, &text[11]);
  put_digits<2>(of_day / 60'000 % 60, &text[14]);
  put_digits<2>(of_day / 1000 % 60, &text[17]);
  put_digits<3>(of_day % 1000, &text[20]);
  out += std::string_view(text.data(), text.size() - 1).substr(usual_year ? 0 : 4);
}

void detail::check_duration(std::string_view what, Duration duration, Duration least) {
  if (duration < least || duration > time_limit) {
    throw SetupError(
        fmt::format("{} is {}; it must be from {} to 2^60 ms", what, to_string(duration), to_string(least)));
  }
}

}  // namespace millrace
