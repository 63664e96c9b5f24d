#include "support/driving.hpp"

namespace {

mr::Time utc(const Text& text) { return mr::TextRules().time(mr::Json(text + ":00Z")); }

Text bounds_of(const mr::WindowResult<Text, std::int64_t>& window) {
  return mr::to_string(window.start).substr(0, 16) + " " + mr::to_string(window.end).substr(0, 16) + " " +
         std::to_string(window.value);
}

// Counts one record at each of the times, and returns each window's bounds and count.
Lines counts_in(const mr::Window& window, const Lines& times) {
  mr::Topology topology;
  topology.stream<Text>("in", timed())
      .group_by_key()
      .window(window)
      .count("counts")
      .to_stream()
      .map(bounds_of)
      .to("out");
  mr::TestDriver driver(topology);
  for (const Text& time : times) driver.input<Text>("in").pipe("k", "", {.time = utc(time)});
  driver.end_input();
  Lines lines;
  for (const auto& record : driver.read<Text>("out")) lines.push_back(record.value.value());
  return lines;
}

}  // namespace

TEST_CASE("Weeks and months follow the calendar and the clocks of their zone") {
  CHECK(counts_in(mr::weeks("Europe/Berlin"), {"2026-03-29T21:59", "2026-03-29T22:00"}) ==
        Lines{"2026-03-22T23:00 2026-03-29T22:00 1", "2026-03-29T22:00 2026-04-05T22:00 1"});
  CHECK(counts_in(mr::weeks("UTC").offset(-24h), {"1969-12-31T00:00"}) == Lines{"1969-12-28T00:00 1970-01-04T00:00 1"});
  CHECK(counts_in(mr::parse_window("months:America/New_York"),
                  {"1900-02-10T00:00", "2024-03-01T04:59", "2024-03-01T05:00"}) ==
        Lines{"1900-02-01T05:00 1900-03-01T05:00 1", "2024-02-01T05:00 2024-03-01T05:00 1",
              "2024-03-01T05:00 2024-04-01T04:00 1"});
  CHECK(counts_in(mr::months("UTC").offset(-6h), {"2026-02-28T18:00"}) == Lines{"2026-02-28T18:00 2026-03-31T18:00 1"});
  CHECK_THROWS_WITH(mr::months("UTC").offset(28 * 24h), ContainsSubstring("less than 28 days"));
}

TEST_CASE("Cumulating windows start again with each period, however long that is") {
  const Lines hours = counts_in(mr::parse_window("cumulating:days:Europe/Berlin/1h"),
                                {"2026-10-24T22:00", "2026-10-25T22:30", "2026-10-25T23:00"});
  REQUIRE(hours.size() == 25 + 24);
  CHECK(hours[0] == "2026-10-24T22:00 2026-10-24T23:00 1");
  CHECK(hours[23] == "2026-10-24T22:00 2026-10-25T22:00 1");
  CHECK(hours[24] == "2026-10-24T22:00 2026-10-25T23:00 2");
  CHECK(hours[25] == "2026-10-25T23:00 2026-10-26T00:00 1");

  CHECK(counts_in(mr::cumulating(mr::months("Europe/Berlin"), 24h), {"2026-03-29T12:00", "2026-03-31T12:00"}) ==
        Lines{"2026-02-28T23:00 2026-03-29T22:00 1", "2026-02-28T23:00 2026-03-30T22:00 1",
              "2026-02-28T23:00 2026-03-31T22:00 2"});
  CHECK(counts_in(mr::cumulating(mr::days("Asia/Kolkata"), 1h), {"2026-04-10T18:00"}) ==
        Lines{"2026-04-09T18:30 2026-04-10T18:30 1"});
  CHECK(counts_in(mr::parse_window("cumulating:1h/20m").offset(5min), {"2026-04-10T09:30"}) ==
        Lines{"2026-04-10T09:05 2026-04-10T09:45 1", "2026-04-10T09:05 2026-04-10T10:05 1"});
}

TEST_CASE("A query shows cumulating windows up to the step of the key's latest record") {
  mr::Topology topology;
  topology.stream<Text>("in", timed(15))
      .group_by_key()
      .window(mr::cumulating(100ms, 10ms))
      .count("counts")
      .retain(1s)
      .to("out");
  mr::TestDriver driver(topology);
  for (const int time : {1, 12, 35}) driver.input<Text>("in").pipe("k", "", at(time));
  std::vector<std::tuple<mr::Time, mr::Time, bool, std::int64_t>> found;
  for (const auto& window : driver.windows<std::int64_t>("counts"))
    found.emplace_back(window.start, window.end, window.final, window.value);
  CHECK(found ==
        decltype(found){
            {ms(0), ms(10), true, 1}, {ms(0), ms(20), true, 2}, {ms(0), ms(30), false, 2}, {ms(0), ms(40), false, 3}});
}

TEST_CASE("Cumulating windows and months that cannot work are refused") {
  CHECK_THROWS_WITH(mr::cumulating(1min, 1h), ContainsSubstring("the period comes first"));
  CHECK_THROWS_WITH(mr::cumulating(mr::days("UTC"), 7min), ContainsSubstring("does not divide 1d"));
  CHECK_THROWS_WITH(mr::cumulating(mr::months("UTC"), 1s), ContainsSubstring("over 100000 windows"));
  CHECK_THROWS_WITH(mr::cumulating(mr::session(1h), 1min), ContainsSubstring("only tumbling windows"));
  CHECK_THROWS_WITH(mr::parse_window("cumulating:1h"), ContainsSubstring("is not a window"));

  mr::Topology topology;
  const auto keys = topology.stream<Text>("in", timed()).group_by_key();
  CHECK_THROWS_WITH(keys.window(mr::cumulating(1h, 1min)).emit_updates().count("early"),
                    ContainsSubstring("final results only"));
  keys.window(mr::weeks("UTC"))
      .count("weeks")
      .to_stream()
      .group_by_key()
      .window(mr::months("UTC"))
      .count("months")
      .to("out");
  CHECK_THROWS_WITH(mr::TestDriver(topology), ContainsSubstring("Records would count in the wrong window"));
}
