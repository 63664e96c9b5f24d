// The functions of dates and timestamps. The parser passes a unit such as DAY as a string.
#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <millrace/sql/functions/casts.hpp>
#include <millrace/sql/functions/function.hpp>
#include <millrace/sql/types/decimals.hpp>

namespace millrace::detail::sql {
namespace {

// A unit is a number of microseconds or a number of months.
struct TimeUnit {
  std::string_view name;
  std::int64_t micros;
  int months = 0;
};

const TimeUnit& unit_named(const Call& call, std::size_t index) {
  static constexpr std::array<TimeUnit, 10> units{{{"MICROSECOND", 1},
                                                   {"MILLISECOND", 1000},
                                                   {"SECOND", micros_per_second},
                                                   {"MINUTE", 60 * micros_per_second},
                                                   {"HOUR", 3600 * micros_per_second},
                                                   {"DAY", micros_per_day},
                                                   {"WEEK", 7 * micros_per_day},
                                                   {"MONTH", 0, 1},
                                                   {"QUARTER", 0, 3},
                                                   {"YEAR", 0, 12}}};
  const auto* unit = std::ranges::find(units, call.constant_at(index).text, &TimeUnit::name);
  if (unit == units.end()) throw TypeError(fmt::format("the unit {} is not supported", call.constant_at(index).text));
  return *unit;
}

std::int64_t day_of_year(std::chrono::sys_days day) {
  return (day - std::chrono::sys_days(std::chrono::year_month_day(day).year() / 1 / 1)).count() + 1;
}

using TimeField = std::int64_t (*)(const CivilTime&);

const std::map<std::string, TimeField, std::less<>>& time_fields() {
  using std::chrono::sys_days;
  using Civil = const CivilTime&;
  static const std::map<std::string, TimeField, std::less<>> fields{
      {"YEAR", [](Civil at) -> std::int64_t { return static_cast<int>(at.date.year()); }},
      {"QUARTER", [](Civil at) -> std::int64_t { return (static_cast<unsigned>(at.date.month()) + 2) / 3; }},
      {"MONTH", [](Civil at) -> std::int64_t { return static_cast<unsigned>(at.date.month()); }},
      // ISO 8601 gives a week to the year that has its Thursday.
      {"WEEK",
       [](Civil at) {
         const int weekday = static_cast<int>(std::chrono::weekday(at.date).iso_encoding());
         return (day_of_year(sys_days(at.date) + std::chrono::days(4 - weekday)) + 6) / 7;
       }},
      {"DOY", [](Civil at) { return day_of_year(at.date); }},
      {"DAY", [](Civil at) -> std::int64_t { return static_cast<unsigned>(at.date.day()); }},
      {"DOW", [](Civil at) -> std::int64_t { return std::chrono::weekday(at.date).c_encoding() + 1; }},
      {"ISODOW", [](Civil at) -> std::int64_t { return std::chrono::weekday(at.date).iso_encoding(); }},
      {"HOUR", [](Civil at) -> std::int64_t { return at.time.hours().count(); }},
      {"MINUTE", [](Civil at) -> std::int64_t { return at.time.minutes().count(); }},
      {"SECOND", [](Civil at) -> std::int64_t { return at.time.seconds().count(); }},
      {"MILLISECOND", [](Civil at) { return at.time.subseconds().count() / 1000; }},
      {"MICROSECOND", [](Civil at) -> std::int64_t { return at.time.subseconds().count(); }},
      {"EPOCH", [](Civil at) { return floor_div(at.micros(), micros_per_second); }}};
  return fields;
}

Expr extract_field(Call& call) {
  const std::string name = call.constant_at(0).text;
  if (name == "EPOCH") call.zone = nullptr;
  call.expect("st");
  const auto field = time_fields().find(name);
  if (field == time_fields().end()) throw TypeError(fmt::format("EXTRACT of {} is not supported", name));
  return call.make(TypeId::int64, strict([read = field->second](Value& out, Arguments in) {
                     out.integer = read(CivilTime::of(in[1].integer));
                   }));
}

// As in Flink, a week starts on Sunday here.
std::int64_t start_of_unit(std::int64_t time, const TimeUnit& unit) {
  if (unit.months == 0) {
    const std::int64_t first_sunday = 3 * micros_per_day;
    return floor_div(time - first_sunday, unit.micros) * unit.micros + first_sunday;
  }
  const std::chrono::year_month_day date = CivilTime::of(time).date;
  const unsigned month = (static_cast<unsigned>(date.month()) - 1) / unit.months * unit.months + 1;
  return CivilTime{date.year() / static_cast<int>(month) / 1}.micros();
}

Expr round_time(Call& call) {
  const DataType type = call.type(0);
  if (!type.is_date_or_timestamp()) call.refuse("it takes a date or a timestamp");
  call.expect("ts");
  const Expr rounded =
      call.make({TypeId::timestamp, most_timestamp_digits},
                strict([unit = unit_named(call, 1), goes_up = call.name == "CEIL TO"](Value& out, Arguments in) {
                  out.integer = start_of_unit(in[0].integer, unit);
                  if (goes_up && out.integer < in[0].integer)
                    out.integer = add_months(out.integer, unit.months) + unit.micros;
                }));
  return cast(rounded, type, call.zone);
}

Expr add_units(Call& call) {
  call.expect("six");
  const TimeUnit& unit = unit_named(call, 0);
  const Expr one = unit.months != 0 ? integer_constant(unit.months, TypeId::month_interval)
                                    : integer_constant(unit.micros, TypeId::day_interval);
  Expr time = call.arguments[2];
  if (time->type.id == TypeId::date && unit.micros % micros_per_day != 0)
    time = cast(time, TypeId::timestamp, call.zone);
  if (unit.micros == 1) time = cast(time, {time->type.id, most_timestamp_digits}, call.zone);
  const Expr sum = call_built_in("+", {time, call_built_in("*", {one, call.arguments[1]})}, call.zone);
  // Whole seconds add no digits.
  return unit.micros % micros_per_second == 0 ? cast(sum, time->type, call.zone) : sum;
}

std::int64_t whole_months_between(std::int64_t from, std::int64_t to) {
  if (to < from) return -whole_months_between(to, from);
  const auto month_of = [](std::int64_t time) {
    const std::chrono::year_month_day date = CivilTime::of(time).date;
    return date.year() / date.month();
  };
  const std::int64_t months = (month_of(to) - month_of(from)).count();
  return add_months(from, months) > to ? months - 1 : months;
}

Expr units_between(Call& call) {
  const bool are_instants = call.type(1).id == TypeId::timestamp_ltz && call.type(2).id == TypeId::timestamp_ltz;
  if (are_instants) call.zone = nullptr;
  call.expect("stt");
  return call.make(TypeId::int32, strict([unit = unit_named(call, 0)](Value& out, Arguments in) {
                     const std::int64_t from = checked_timestamp(in[1].integer);
                     const std::int64_t to = checked_timestamp(in[2].integer);
                     out.integer = checked_integer(
                         unit.months != 0 ? whole_months_between(from, to) / unit.months : (to - from) / unit.micros,
                         TypeId::int32);
                   }));
}

// The arguments are a text, and perhaps its pattern and its zone.
Expr instant_from_text(Call& call) {
  call.expect("s|ss");
  const Zone zone = call.arguments.size() > 2 ? call.zone_at(2) : nullptr;
  call.arguments.resize(std::min<std::size_t>(call.arguments.size(), 2));
  return cast(call_built_in("TO_TIMESTAMP", call.arguments), {TypeId::timestamp_ltz, 3}, zone);
}

Expr instant_from_number(Call& call) {
  call.expect("n|i");
  const std::int64_t precision = call.arguments.size() > 1 ? call.constant_at(1).integer : 3;
  if (precision != 0 && precision != 3)
    throw TypeError("the precision of TO_TIMESTAMP_LTZ must be 0 for seconds, or 3 for milliseconds");
  call.arguments[0] = cast(call.arguments[0], {TypeId::decimal, most_decimal_digits, 6}, call.zone);
  return call.make({TypeId::timestamp_ltz, 3}, strict([precision](Value& out, Arguments in) {
                     const Int128 millis = in[0].decimal / (precision == 0 ? 1000 : 1'000'000);
                     out.integer = checked_timestamp(millis * 1000);
                   }));
}

}  // namespace

void define_times(Functions& functions) {
  functions.define("EXTRACT", extract_field);
  const std::initializer_list<std::pair<const char*, const char*>> shorthands{
      {"YEAR", "YEAR"},      {"QUARTER", "QUARTER"}, {"MONTH", "MONTH"}, {"WEEK", "WEEK"},     {"DAYOFYEAR", "DOY"},
      {"DAYOFMONTH", "DAY"}, {"DAYOFWEEK", "DOW"},   {"HOUR", "HOUR"},   {"MINUTE", "MINUTE"}, {"SECOND", "SECOND"}};
  for (const auto& [name, field] : shorthands) {
    functions.define(name, [field](Call& call) {
      call.expect("t");
      return call_built_in("EXTRACT", {text_constant(field), call.arguments.front()}, call.zone);
    });
  }
  functions.define("FLOOR TO,CEIL TO", round_time);
  functions.define("TIMESTAMPADD", add_units);
  functions.define("TIMESTAMPDIFF", units_between);
  functions.define("TO_TIMESTAMP_LTZ", [](Call& call) {
    return !call.arguments.empty() && call.type(0).is_text() ? instant_from_text(call) : instant_from_number(call);
  });
}

}  // namespace millrace::detail::sql
