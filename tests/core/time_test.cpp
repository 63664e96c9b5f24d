#include <catch2/catch_test_macros.hpp>

#include <millrace/core/error.hpp>
#include <millrace/core/time.hpp>

using namespace millrace;
using namespace std::chrono_literals;

TEST_CASE("Durations are read and written with their units") {
  CHECK(parse_duration("1min") == parse_duration("1m"));
  for (const char* text : {"500ms", "5s", "1m", "2h", "7d", "0s", "61s"})
    CHECK(to_string(parse_duration(text)) == text);
  CHECK(parse_duration("90m") == 90min);
  for (const char* text :
       {"", "5", "s", "-5s", "1.5s", "5 s", "1mins", "99999999999999d", "99999999999999999999999ms"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(parse_duration(text), SetupError);
  }
}

TEST_CASE("Times are written in UTC with milliseconds, however far from the epoch") {
  CHECK(to_string(detail::time_at(1775830991007)) == "2026-04-10T14:23:11.007Z");
  CHECK(to_string(detail::time_at(-1)) == "1969-12-31T23:59:59.999Z");
  CHECK(to_string(detail::time_at(8'640'000'000'000'000)) == "+275760-09-13T00:00:00.000Z");
  CHECK(to_string(detail::time_at(-8'640'000'000'000'000)) == "-271821-04-20T00:00:00.000Z");
}

TEST_CASE("Infinite watermarks stay infinite") {
  CHECK(detail::held_back(detail::time_after_all, unlimited) == detail::time_after_all);
  CHECK(detail::held_back(detail::time_before_all, 1s) == detail::time_before_all);
  CHECK(detail::held_back(detail::time_at(5), unlimited) == detail::time_before_all);
  CHECK(detail::held_back(detail::time_at(5), 7ms) == detail::time_at(-2));
}
