#include "support/driving.hpp"

namespace {

struct Figures {
  std::int64_t count = 0;
  double mean = 0;
  int last = 0;
};

struct HalfDeclared {
  int shown = 0;
  int hidden = 0;
};

}  // namespace

BOOST_HANA_ADAPT_STRUCT(Figures, count, mean, last);
BOOST_HANA_ADAPT_STRUCT(HalfDeclared, shown);

TEST_CASE("Several topics, or those that match a pattern, are one source") {
  mr::Topology topology;
  const auto origin = [](const Text&, const Text&, const mr::RecordInfo& info) { return info.origin.topic; };
  SECTION("by name") { topology.stream<Text>(mr::topics({"in-1", "in-2"})).map(origin).to("in-out"); }
  SECTION("by pattern") { topology.stream<Text>(mr::topics_matching("in-.*")).map(origin).to("in-out"); }
  mr::TestDriver driver(topology, {.topics = {{"in-1", 1}, {"in-2", 3}, {"in-out", 1}, {"within-3", 1}}});
  driver.input<Text>("in-1").pipe("k", "", at(1));
  driver.input<Text>("in-2").pipe("k", "", at(2, 2));
  CHECK(in_order(taken(driver, "in-out")) == Lines{"k=in-1@1", "k=in-2@2"});
  CHECK_THROWS_WITH(driver.input<Text>("within-3"), ContainsSubstring("does not read 'within-3'"));
}

TEST_CASE("A pattern that is wrong or matches nothing is refused") {
  for (const auto& [pattern, why] :
       {std::pair("in-(", "not a regular expression"), {"none.*", "no topic's whole name"}}) {
    mr::Topology topology;
    topology.stream<Text>(mr::topics_matching(pattern)).to("out");
    CHECK_THROWS_WITH(mr::TestDriver(topology), ContainsSubstring(why));
  }
}

TEST_CASE("A record can choose its topic and its partition, and keeps its headers through a repartition") {
  mr::Topology topology;
  int seen = 0;
  const auto by_length = [](const Text& key, std::int32_t) { return static_cast<std::int32_t>(key.size()); };
  topology.stream<Text>("in")
      .peek([&](const Text&) { ++seen; })
      .repartition("spread", {.partitions = 5, .partitioner = by_length})
      .to([](const Text& value) { return value; }, {.partitioner = by_length});
  mr::TestDriver driver(topology, {.partitions = 3});
  const mr::TestHeaders headers{{"trace", "t1"}, {"empty", std::nullopt}};
  driver.input<Text>("in").pipe("ab", "red", {.headers = headers});
  const auto records = driver.read<Text>("red");
  REQUIRE(records.size() == 1);
  CHECK(records[0].partition == 2);
  CHECK(records[0].headers == headers);
  CHECK(seen == 1);
  CHECK(driver.read<Text>("blue").empty());
  SECTION("a wrong partition") {
    driver.input<Text>("in").pipe("abcd", "red");
    CHECK_THROWS_WITH(driver.read<Text>("red"),
                      ContainsSubstring("chose partition 4") && ContainsSubstring("topic in"));
  }
  SECTION("a wrong topic") {
    driver.input<Text>("in").pipe("a", "no good");
    CHECK_THROWS_WITH(driver.read<Text>("red"), ContainsSubstring("not a topic's name"));
  }
}

TEST_CASE("A regrouped table never shows the value between subtracting and adding, and an empty group is deleted") {
  mr::Topology topology;
  topology.table<int>("in")
      .group_by([](int value) { return Text(value < 100 ? "small" : "large"); })
      .aggregate(
          "sums", 0, [](int& sum, int value) { sum += value; }, [](int& sum, int value) { sum -= value; })
      .to("out");
  mr::TestDriver driver(topology);
  const auto in = driver.input<int>("in");
  in.pipe("a", 1, at(1));
  in.pipe("a", 5, at(2));
  in.pipe("a", 100, at(3));
  CHECK(taken(driver) == Lines{"small=1@1", "small=5@2", "small=-@3", "large=100@3"});
}

TEST_CASE("A rate limit passes a key's first change at once, and its last after the interval") {
  mr::Topology topology;
  topology.table<Text>("in").limit_rate("calm", 1s).to("out");
  mr::TestDriver driver(topology);
  const auto in = driver.input<Text>("in");
  for (const int time : {1, 2, 3}) in.pipe("k", std::to_string(time), at(time));
  driver.advance_clock(999ms);
  driver.restart();
  CHECK(taken(driver) == Lines{"k=1@1"});
  driver.advance_clock(1ms);
  CHECK(taken(driver) == Lines{"k=3@3"});
  in.erase("k", at(4));
  CHECK(taken(driver).empty());
  driver.end_input();
  CHECK(taken(driver) == Lines{"k=-@4"});
}

TEST_CASE("Days follow a zone's clocks, through days of 23 and 25 hours") {
  const auto utc = [](int month, int day, int hour) {
    return mr::Time(std::chrono::sys_days(std::chrono::year(2026) / month / day)) + std::chrono::hours(hour);
  };
  mr::Topology topology;
  const auto in = topology.stream<Text>("in", timed());
  SECTION("keyed") { in.group_by_key().window(mr::days("Europe/Berlin")).count("days").to("out"); }
  SECTION("combined") {
    in.group_by(std::identity()).window(mr::parse_window("days:Europe/Berlin")).count("days").to("out");
  }
  mr::TestDriver driver(topology);
  for (const mr::Time first : {utc(3, 27, 23), utc(10, 23, 22)}) {
    for (int hour = 0; hour < 71; ++hour) driver.input<Text>("in").pipe("k", "k", {first + std::chrono::hours(hour)});
    driver.restart();
  }
  driver.end_input();
  std::vector<std::tuple<mr::Time, mr::Time, std::int64_t>> days;
  for (const auto& day : driver.read<mr::WindowResult<Text, std::int64_t>>("out"))
    days.emplace_back(day.value->start, day.value->end, day.value->value);
  CHECK(days == decltype(days){{utc(3, 27, 23), utc(3, 28, 23), 24},
                               {utc(3, 28, 23), utc(3, 29, 22), 23},
                               {utc(3, 29, 22), utc(3, 30, 22), 24},
                               {utc(10, 23, 22), utc(10, 24, 22), 24},
                               {utc(10, 24, 22), utc(10, 25, 23), 25},
                               {utc(10, 25, 23), utc(10, 26, 23), 22}});
  CHECK_THROWS_WITH(mr::days("Mars/Olympus"), ContainsSubstring("not a known time zone"));
}

TEST_CASE("A day starts at the jump where midnight does not happen, and a skipped day has no window") {
  const auto start_of = [](const char* zone, mr::Time time) {
    mr::Topology topology;
    topology.stream<Text>("in", timed()).group_by_key().window(mr::days(zone)).count("days").to("out");
    mr::TestDriver driver(topology);
    driver.input<Text>("in").pipe("k", "", {time});
    return driver.windows<std::int64_t>("days").at(0).start;
  };
  using std::chrono::sys_days;
  using std::chrono::year;
  CHECK(start_of("America/Sao_Paulo", sys_days(year(2018) / 11 / 4) + 12h) == sys_days(year(2018) / 11 / 4) + 3h);
  CHECK(start_of("Pacific/Apia", sys_days(year(2011) / 12 / 30) + 10h) == sys_days(year(2011) / 12 / 30) + 10h);
  CHECK(start_of("Pacific/Apia", sys_days(year(2011) / 12 / 30) + 9h) == sys_days(year(2011) / 12 / 29) + 10h);
  CHECK(ms(std::int64_t{1} << 60) - start_of("Asia/Tokyo", ms(std::int64_t{1} << 60)) < 24h);
}

TEST_CASE("With processing time, windows go by the wall clock") {
  mr::Topology topology;
  topology.stream<Text>("in", {.processing_time = true})
      .group_by_key()
      .window(mr::tumbling(1s))
      .count("counts")
      .to_stream()
      .map([](const auto& count) { return count.value; })
      .to("out");
  mr::TestDriver driver(topology, {.now = ms(5000)});
  driver.input<Text>("in").pipe("k", "", at(999'999));
  driver.input<Text>("in").pipe("k", "", at(1));
  driver.advance_clock(500ms);
  CHECK(taken(driver).empty());
  driver.advance_clock(500ms);
  CHECK(taken(driver) == Lines{"k=2@5999"});
}

TEST_CASE("Several aggregates fill a struct, with a window or without") {
  mr::Topology topology;
  const auto figures = mr::agg::all<Figures>(mr::agg::count(), mr::agg::mean(), mr::agg::last());
  const auto grouped = topology.stream<int>("in", {.max_delay = 10ms, .idle_timeout = mr::never}).group_by_key();
  grouped.aggregate("ever", figures).to("out");
  grouped.window(mr::hopping(10ms, 5ms)).aggregate("recent", figures).to("more");
  mr::TestDriver driver(topology);
  driver.input<int>("in").pipe("k", 4, at(7));
  driver.input<int>("in").pipe("k", 1, at(3));
  CHECK(taken(driver).back() == R"(k={"count":2,"mean":2.5,"last":4}@3)");
  CHECK(driver.store<Figures>("ever").at("k").mean == 2.5);
  std::vector<std::int64_t> counts;
  for (const auto& window : driver.windows<Figures>("recent")) counts.push_back(window.value.count);
  CHECK(counts == std::vector<std::int64_t>{1, 2, 1});
}

TEST_CASE("Sliding windows need a merge, and give final results only") {
  mr::Topology topology;
  const auto windowed = topology.stream<Text>("in", timed()).group_by_key().window(mr::parse_window("sliding:5m"));
  CHECK_THROWS_WITH(windowed.aggregate("a", 0, [](int&, const Text&) {}), ContainsSubstring("needs a merge"));
  CHECK_THROWS_WITH(windowed.emit_updates().count("b"), ContainsSubstring("final results only"));
}

TEST_CASE("Values that an ordered aggregate could not store whole are refused") {
  mr::Topology topology;
  const auto sums = topology.stream<Text>("in", timed())
                        .map([](const Text&) { return HalfDeclared{1, 2}; })
                        .group_by_key()
                        .sum("sums", &HalfDeclared::hidden);
  CHECK_NOTHROW(mr::TestDriver(topology));
  sums.ttl(1s);
  CHECK_THROWS_WITH(mr::TestDriver(topology), ContainsSubstring("the queue of store 'sums'"));
}
