#include <millrace/sql/types/calendar.hpp>

#include <algorithm>

#include <fmt/format.h>
#include <re2/re2.h>

#include <millrace/codec/text/decimal.hpp>
#include <millrace/codec/text/rfc3339.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/sql/types/data_type.hpp>

namespace millrace::detail::sql {
namespace {

namespace chrono = std::chrono;

constexpr std::int64_t start_of_year(int year) {
  return chrono::sys_days(chrono::year(year) / 1 / 1).time_since_epoch().count() * micros_per_day;
}

void append_padded(std::int64_t number, int width, std::string& out) {
  out.append(width, '0');
  for (auto digit = out.rbegin(); number != 0; number /= 10) *digit++ = static_cast<char>('0' + number % 10);
}

void append_civil_date(const chrono::year_month_day& date, std::string& out) {
  append_padded(static_cast<int>(date.year()), 4, out);
  append_padded(static_cast<unsigned>(date.month()), 2, out += '-');
  append_padded(static_cast<unsigned>(date.day()), 2, out += '-');
}

// Gives a zero to each month, day, hour, minute or second that has one digit, and adds any missing seconds.
std::string with_two_digits(std::string_view text) {
  std::string padded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool starts_part = at > 0 && std::string_view("-: T").find(text[at - 1]) != std::string_view::npos;
    if (starts_part && is_digit(text[at]) && (at + 1 == text.size() || !is_digit(text[at + 1]))) padded += '0';
    padded += text[at];
  }
  return std::ranges::count(text, ':') == 1 ? padded + ":00" : padded;
}

}  // namespace

Zone zone_named(std::string_view name) try {
  // The database has a zone for each whole hour, whose name has the opposite sign.
  static const RE2 offset("(?:GMT|UTC)?([+-])0?([0-9]{1,2})(?::00)?");
  if (std::string sign, hours; RE2::FullMatch(name, offset, &sign, &hours))
    return chrono::locate_zone(fmt::format("Etc/GMT{}{}", sign == "+" ? '-' : '+', hours));
  return name == "UTC" ? nullptr : chrono::locate_zone(name);
} catch (const std::runtime_error&) {
  throw Error(fmt::format("{} is not a known time zone; give an IANA name such as Europe/London", excerpt(name)));
}

std::int64_t to_local(std::int64_t instant, Zone zone) {
  if (zone == nullptr) return instant;
  const chrono::sys_seconds second(chrono::seconds(floor_div(checked_timestamp(instant), micros_per_second)));
  return instant + zone->get_info(second).offset.count() * micros_per_second;
}

std::int64_t to_instant(std::int64_t local, Zone zone) {
  if (zone == nullptr) return local;
  const chrono::local_seconds second(chrono::seconds(floor_div(checked_timestamp(local), micros_per_second)));
  return local - zone->get_info(second).first.offset.count() * micros_per_second;
}

std::int64_t checked_timestamp(__int128_t micros) {
  if (micros < start_of_year(0) || micros >= start_of_year(10'000))
    throw Error("a date or a timestamp is outside the years 0 to 9999");
  return static_cast<std::int64_t>(micros);
}

CivilTime CivilTime::of(std::int64_t micros) {
  const std::int64_t day = floor_div(checked_timestamp(micros), micros_per_day);
  return {chrono::sys_days(chrono::days(day)), chrono::hh_mm_ss(chrono::microseconds(micros - day * micros_per_day))};
}

std::int64_t CivilTime::micros() const {
  return chrono::sys_days(date).time_since_epoch().count() * micros_per_day + time.to_duration().count();
}

std::int64_t truncate_timestamp(std::int64_t micros, int precision) {
  const auto unit = static_cast<std::int64_t>(power_of_ten(most_timestamp_digits - precision));
  return floor_div(micros, unit) * unit;
}

std::int64_t add_months(std::int64_t micros, std::int64_t months) {
  constexpr std::int64_t beyond_all_years = 240'000;
  CivilTime civil = CivilTime::of(micros);
  civil.date += chrono::months(std::clamp(months, -beyond_all_years, beyond_all_years));
  if (!civil.date.ok()) civil.date = civil.date.year() / civil.date.month() / chrono::last;
  return checked_timestamp(civil.micros());
}

std::optional<std::int64_t> parse_timestamp(std::string_view text) try {
  text = trimmed(text);
  if (const std::optional<Time> day = parse_date(text)) return millis(*day) * 1000;
  const std::optional<Timestamp> stamp = parse_rfc3339(text);
  if (!stamp) {
    const std::string padded = with_two_digits(text);
    return padded.size() > text.size() ? parse_timestamp(padded) : std::nullopt;
  }
  if (stamp->has_zone || !is_digit(text.front())) return std::nullopt;
  return millis(stamp->time) * 1000 + nanos_past_millis(text) / 1000;
} catch (const BadRecord&) {
  return std::nullopt;
}

void append_date(std::int64_t days, std::string& out) {
  append_civil_date(CivilTime::of(checked_timestamp(__int128_t{days} * micros_per_day)).date, out);
}

void append_timestamp(std::int64_t micros, int precision, char separator, std::string& out) {
  const auto [date, time] = CivilTime::of(micros);
  append_civil_date(date, out);
  append_padded(time.hours().count(), 2, out += separator);
  append_padded(time.minutes().count(), 2, out += ':');
  append_padded(time.seconds().count(), 2, out += ':');
  if (precision == 0) return;
  append_padded(time.subseconds().count(), most_timestamp_digits, out += '.');
  out.resize(out.size() - (most_timestamp_digits - precision));
}

}  // namespace millrace::detail::sql
