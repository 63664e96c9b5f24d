#include <millrace/codec/text/text_rules.hpp>

#include "codec/samples.hpp"

using namespace samples;
using mr::Json;
using mr::TextRules;

namespace {

/// Returns the time in UTC, or the reason why it is refused.
std::string time_of(std::string_view text, const mr::TextOptions& options = {}) {
  try {
    return mr::to_string(TextRules(options).time(text));
  } catch (const mr::BadRecord& fault) {
    return fault.what();
  }
}

std::string number_fault(const Json& value, const TextRules& rules = {}) {
  return fault_of([&] { std::ignore = rules.number(value); });
}

}  // namespace

TEST_CASE("times are RFC 3339 and its kin, or epoch milliseconds") {
  for (const char* text : {"2026-04-10T14:23:11Z", "2026-04-10t14:23:11z", " 2026-04-10 14:23:11 ", "1775830991000",
                           "2026-04-10T11:23:11.000999999999-03:00", "2026-04-10 19:53:11+0530",
                           "2026-04-11 00:23:11+10", "1.775830991e12"}) {
    CHECK(time_of(text) == "2026-04-10T14:23:11.000Z");
  }
  CHECK(time_of("1969-12-31T23:59:59.9999Z") == "1969-12-31T23:59:59.999Z");
  CHECK(time_of("-0.5", {.time_format = "epoch-millis"}) == "1969-12-31T23:59:59.999Z");
  CHECK(time_of("2016-12-31T23:59:60Z") == "2016-12-31T23:59:59.999Z");
  CHECK(time_of("2024-02-29T00:00:00.5Z") == "2024-02-29T00:00:00.500Z");
  CHECK(TextRules().time(Json(5)) == mr::detail::time_at(5));
}

TEST_CASE("a spelling that can mean only one time needs no format") {
  for (const char* text :
       {"2024-03-05 10:15:30,000", "2024/03/05 10:15:30", "2024/3/5 10:15:30", "2024.03.05 10:15:30",
        "2024-03-05 10:15:30 UTC", "20240305T101530Z", "2024-03-05 11:15:30 +0100", "2024-03-05 11:15:30 +0100 CET",
        "2024-03-05 11:15:30 GMT+01:00", "2024-03-05T11:15:30+01:00[Europe/Paris]", "Tue, 05 Mar 2024 10:15:30 GMT",
        "05/Mar/2024:05:15:30 -0500", "5-MAR-2024 10:15:30", "March 5, 2024, 10:15:30 AM",
        "Tue Mar  5 10:15:30 UTC 2024", "Tue Mar 05 10:15:30 +0000 2024", "Tue Mar 5 10:15:30 2024",
        "Tue Mar 05 2024 11:15:30 GMT+0100 (Central European Standard Time)"}) {
    CAPTURE(text);
    CHECK(time_of(text) == "2024-03-05T10:15:30.000Z");
  }
  CHECK(time_of("2024-03-05") == "2024-03-05T00:00:00.000Z");
  CHECK(time_of("2024-03-05T10:16Z") == "2024-03-05T10:16:00.000Z");
  CHECK(time_of("2024-03-05 10:15:30,747") == "2024-03-05T10:15:30.747Z");
  CHECK(time_of("2024-03-05 12:15 am") == "2024-03-05T00:15:00.000Z");
  CHECK(time_of("2024-03-05 11:15 CET", {.time_zone = "Europe/Paris"}) == "2024-03-05T10:15:00.000Z");
  CHECK_THAT(time_of("2024-03-05 11:15 CST"), ContainsSubstring("--time-zone"));
  CHECK_THAT(time_of("2024/13/05", {.time_format = "%Y/%m/%d"}),
             ContainsSubstring("is not a time in the --time-format"));
  CHECK_THAT(time_of("N/A"), ContainsSubstring("--null 'N/A'"));
}

TEST_CASE("a pattern can have a fraction or a count of milliseconds after any separator") {
  CHECK_THAT(time_of("20240305-10:15:30:606"), ContainsSubstring("--time-format '%Y%m%d-%H:%M:%S:%L'"));
  CHECK(time_of("20240305-10:15:30:606", {.time_format = "%Y%m%d-%H:%M:%S:%L"}) == "2024-03-05T10:15:30.606Z");
  CHECK(time_of("20240305-9:5:3:6", {.time_format = "%Y%m%d-%H:%M:%S:%L"}) == "2024-03-05T09:05:03.006Z");
  CHECK(time_of("05.03.2024 10:15:30.6 +01:00", {.time_format = "%d.%m.%Y %T.%f %Ez"}) == "2024-03-05T09:15:30.600Z");
  CHECK(time_of("05.03.2024 10:15:30", {.time_format = "%d.%m.%Y %T.%f"}) == "2024-03-05T10:15:30.000Z");
}

TEST_CASE("a flag chooses between the readings of a repeated or skipped time, and a date is its first instant") {
  const auto in_berlin = [](const char* text, mr::AmbiguousTime choice) {
    return time_of(text, {.time_zone = "Europe/Berlin", .ambiguous_time = choice});
  };
  CHECK_THAT(in_berlin("2024-10-27 02:30:00", mr::AmbiguousTime::refuse),
             ContainsSubstring("--ambiguous-time earlier"));
  CHECK(in_berlin("2024-10-27 02:30:00", mr::AmbiguousTime::earlier) == "2024-10-27T00:30:00.000Z");
  CHECK(in_berlin("2024-10-27 02:30:00", mr::AmbiguousTime::later) == "2024-10-27T01:30:00.000Z");
  CHECK(in_berlin("2024-03-31 02:30:00", mr::AmbiguousTime::earlier) == "2024-03-31T00:30:00.000Z");
  CHECK(in_berlin("2024-03-31 02:30:00", mr::AmbiguousTime::later) == "2024-03-31T01:30:00.000Z");
  CHECK(time_of("2018-11-04", {.time_zone = "America/Sao_Paulo"}) == "2018-11-04T03:00:00.000Z");
  CHECK(time_of("04/11/2018", {"%d/%m/%Y", "America/Sao_Paulo"}) == "2018-11-04T03:00:00.000Z");
  CHECK(time_of("2023-11-05", {.time_zone = "America/Havana"}) == "2023-11-05T04:00:00.000Z");
}

TEST_CASE("any other time is refused with the flag that would read it") {
  for (const char* text :
       {"12/1/2010 8:26", "13/01/2026", "2026.4.10", "10-Apr-26", "2026-04-10 13:00 PM", "2026-04-10T14:23:11Zx",
        "2026-04-10T14:23:11.Z", "2026-04-10T14:23:11+25:00", "2026-02-29T00:00:00Z", "2026-04-10T24:00:00Z", "soon"}) {
    CHECK_THAT(time_of(text), ContainsSubstring("--time-format") && ContainsSubstring(text));
  }
  CHECK_THAT(time_of("1775830991000000000"), ContainsSubstring("2^60") && ContainsSubstring("epoch-nanos"));
  CHECK_THAT(time_of("+99999999-01-01T00:00:00Z"), ContainsSubstring("2^60"));
  CHECK(fault_of([] { std::ignore = TextRules().time(Json()); }) == "expected a time, found null");
}

TEST_CASE("every time that is written reads back, whatever the settings") {
  const TextRules rules({.time_format = "%Y-%d-%mT%H:%M:%SZ", .time_zone = "Asia/Tokyo"});
  Random random(8);
  for (int round = 0; round < 5000; ++round) {
    const mr::Time time = mr::detail::time_at(random_integer(random) / 8);
    REQUIRE(rules.time(mr::to_string(time)) == time);
  }
}

TEST_CASE("a time format is a pattern or a unit, and RFC 3339 still reads") {
  CHECK(time_of("12/1/2010 8:26", {.time_format = "%m/%d/%Y %H:%M"}) == "2010-12-01T08:26:00.000Z");
  CHECK(time_of("01/02/2021 12:15:56 AM", {.time_format = "%m/%d/%Y %I:%M:%S %p"}) == "2021-01-02T00:15:56.000Z");
  CHECK(time_of("20260410", {.time_format = "%Y%m%d"}) == "2026-04-10T00:00:00.000Z");
  CHECK(time_of("10/Apr/2026:14:23:11 +0200", {"%d/%b/%Y:%T %z", "Asia/Tokyo"}) == "2026-04-10T12:23:11.000Z");
  CHECK(time_of("10.04.2026 14:23:11.123999999", {.time_format = "%d.%m.%Y %T"}) == "2026-04-10T14:23:11.123Z");
  CHECK(time_of("10.04.2026 14:23:01.001", {.time_format = "%d.%m.%Y %T"}) == "2026-04-10T14:23:01.001Z");
  CHECK(time_of("31.12.9999 23:59:59", {.time_format = "%d.%m.%Y %T"}) == "9999-12-31T23:59:59.000Z");
  CHECK(time_of("2026-04-10 14:23:11+01:00", {.time_format = "%m/%d/%Y"}) == "2026-04-10T13:23:11.000Z");
  CHECK(time_of("1775830991.001", {.time_format = "epoch-seconds"}) == "2026-04-10T14:23:11.001Z");
  CHECK(time_of("1775830991001999", {.time_format = "epoch-micros"}) == "2026-04-10T14:23:11.001Z");
  CHECK(time_of("31/12/9999 23:59:59.9999999", {.time_format = "%d/%m/%Y %T"}) == "9999-12-31T23:59:59.999Z");
  CHECK(time_of("1775830991001999999", {.time_format = "epoch-nanos"}) == "2026-04-10T14:23:11.001Z");
  for (const char* text : {"12/1/2010 8:26", "13/1/2010", "2/30/2010", "1775830991000"}) {
    CHECK_THAT(time_of(text, {.time_format = "%m/%d/%Y"}), ContainsSubstring("--time-format '%m/%d/%Y'"));
  }
  CHECK_THROWS_AS(TextRules({.time_format = "yyyy-MM-dd"}), mr::SetupError);
}

TEST_CASE("a time without a zone is local, unless the clocks make that ambiguous") {
  const mr::TextOptions new_york{.time_zone = "America/New_York"};
  CHECK(time_of("2021-07-01 12:00:00.250", new_york) == "2021-07-01T16:00:00.250Z");
  CHECK(time_of("2021-07-01 12:00:00Z", new_york) == "2021-07-01T12:00:00.000Z");
  CHECK_THAT(time_of("2021-11-07 01:30:00", new_york), ContainsSubstring("is ambiguous in America/New_York"));
  CHECK_THAT(time_of("2021-03-14 02:30:00", new_york), ContainsSubstring("does not exist"));
  CHECK(time_of("2021-11-07 01:30:00 EST", {"%F %T %Z", "America/New_York"}) == "2021-11-07T06:30:00.000Z");
  CHECK_THAT(time_of("2021-11-07 01:30:00 CST", {.time_format = "%F %T %Z"}), ContainsSubstring("--time-zone"));
  CHECK_THROWS_AS(TextRules({.time_zone = "Mars/Olympus"}), mr::SetupError);
}

TEST_CASE("a number that may be in another unit is refused with the format that would read it") {
  const std::vector<std::pair<const char*, const char*>> advice{{"1775811610", "epoch-seconds"},
                                                                {"1775811610.25", "epoch-seconds"},
                                                                {"-619484400", "epoch-seconds"},
                                                                {"12.375", "epoch-seconds"},
                                                                {"1775811610000000", "epoch-micros"},
                                                                {"1075811610000000000", "epoch-nanos"},
                                                                {"46122.375", "spreadsheet"},
                                                                {"46122", "spreadsheet"},
                                                                {"081109", "'%y%m%d'"},
                                                                {"260410", "'%y%m%d'"},
                                                                {"081109203615", "'%y%m%d%H%M%S'"},
                                                                {"20260410", "'%Y%m%d'"},
                                                                {"202604100900", "'%Y%m%d%H%M'"},
                                                                {"20260410090000", "'%Y%m%d%H%M%S'"},
                                                                {"0930", "a date in digits"}};
  for (const auto& [text, format] : advice) {
    CAPTURE(text);
    CHECK_THAT(time_of(text), ContainsSubstring(format) && ContainsSubstring("--time-format epoch-millis"));
    CHECK_NOTHROW(TextRules({.time_format = "epoch-millis"}).time(text));
  }
  CHECK_THROWS_AS(TextRules().time(Json(1775811610)), mr::BadRecord);
  CHECK(time_of("081109", {.time_format = "%y%m%d"}) == "2008-11-09T00:00:00.000Z");
}

TEST_CASE("likely dates and small counts are epoch milliseconds without a format") {
  CHECK(time_of("-619484400000") == "1950-05-16T01:00:00.000Z");
  CHECK(time_of("253402300799000") == "9999-12-31T23:59:59.000Z");
  CHECK(time_of("9999") == "1970-01-01T00:00:09.999Z");
  CHECK(time_of("0") == "1970-01-01T00:00:00.000Z");
  CHECK(TextRules().time(Json(10'000'000)) == mr::detail::time_at(10'000'000));
  for (int round = 0; round < 3; ++round)
    CHECK(read<std::vector<mr::Time>>("[46122]").at(0) == mr::detail::time_at(46122));
  CHECK_THROWS_AS(read<std::chrono::sys_days>("19675"), mr::BadRecord);
  CHECK_THROWS_AS(read<std::chrono::sys_seconds>("60"), mr::BadRecord);
}

TEST_CASE("a number is a JSON number or text that holds one") {
  const TextRules rules;
  CHECK(rules.number(Json::parse("9007199254740993")) == mr::Number(std::int64_t{9007199254740993}));
  CHECK(rules.number(" +007 ") == mr::Number(std::int64_t{7}));
  CHECK(rules.number("-.5") == mr::Number(-0.5));
  CHECK(rules.number("1E3") == mr::Number(1000.0));
  CHECK_FALSE(rules.number(Json()).has_value());
  CHECK_FALSE(rules.number(" ").has_value());

  const TextRules commas({.decimal_comma = true});
  CHECK(commas.number("-1,25") == mr::Number(-1.25));
  CHECK(commas.number(Json::parse("1.25")) == mr::Number(1.25));
  CHECK_THAT(number_fault("1.234", commas), ContainsSubstring("--decimal-comma is set"));
}

TEST_CASE("what is not plainly a number is refused with the cause") {
  CHECK_THAT(number_fault("1,5"), ContainsSubstring("pass --decimal-comma"));
  CHECK_THAT(number_fault("1,234.50"), ContainsSubstring("thousands separators"));
  CHECK_THAT(number_fault("1 234"), ContainsSubstring("thousands separators"));
  CHECK_THAT(number_fault("NaN"), ContainsSubstring("not a finite number"));
  CHECK_THAT(number_fault("-inf"), ContainsSubstring("not a finite number"));
  CHECK_THAT(number_fault("1e999"), ContainsSubstring("too large"));
  CHECK_THAT(number_fault("9223372036854775808"), ContainsSubstring("64 bits"));
  CHECK(number_fault("$5") == R"(expected a number, found "$5")");
  CHECK(number_fault(true) == "expected a number, found true");
}
