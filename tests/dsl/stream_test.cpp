#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/harness.hpp"

using Catch::Matchers::ContainsSubstring;

namespace {

Lines pairs(const Harness& harness, const std::string& topic = "out") {
  Lines lines;
  for (const auto& record : harness.log.records(topic)) {
    lines.push_back(record.key.value_or("(null)") + "=" + record.value.value_or("(null)"));
  }
  return lines;
}

}  // namespace

TEST_CASE("filter, map and flat_map take the value, the key or the whole record") {
  mr::Topology topology;
  topology.stream<std::string>("in")
      .filter([](const std::string& key, const std::string&) { return key != "skip"; })
      .flat_map([](const std::string& text) {
        return std::vector<std::string_view>{std::string_view(text).substr(0, 1), text};
      })
      .map([](const std::string& key, const std::string& text, const mr::RecordInfo& info) {
        const auto index = mr::detail::wire::get_sortable(info.origin.branch);
        return mr::KeyValue{text, key + std::to_string(info.origin.offset) + "." + std::to_string(index)};
      })
      .to("out");
  Harness harness(topology);
  harness.put_raw("skip", "no");
  harness.put_raw("k", "yes");
  harness.settle();
  CHECK(pairs(harness) == Lines{"y=k1.0", "yes=k1.1"});
}

TEST_CASE("Null keys, null values, headers and timestamps pass through") {
  mr::Topology topology;
  topology.stream<std::optional<std::string>>("in").to("out");
  Harness harness(topology);
  harness.log.append("in", {std::nullopt, "v", mr::Time(7ms), {{"trace", "abc"}, {"empty", std::nullopt}}});
  harness.put_raw("", std::nullopt);
  harness.settle();
  CHECK(pairs(harness) == Lines{"(null)=v", "=(null)"});
  CHECK(harness.log.records("out")[0].headers == harness.log.records("in")[0].headers);
  CHECK(harness.log.records("out")[0].timestamp == mr::Time(7ms));
}

TEST_CASE("Keys and values take codecs of their own, and event time defaults to the Kafka timestamp") {
  mr::Topology topology;
  const auto length = mr::custom_codec<std::int64_t>([](std::int64_t size) { return std::string(size, '*'); },
                                                     [](std::string_view bytes) { return std::ssize(bytes); });
  topology
      .stream<std::int64_t, std::int32_t>(
          "in", {.max_delay = 0ms, .codec = length, .key_codec = mr::big_endian<std::int32_t>()})
      .group_by_key()
      .window(mr::tumbling(10ms))
      .sum("sums")
      .to("out");
  Harness harness(topology);
  for (const char* value : {"ab", "cde"}) harness.log.append("in", {std::string("\0\0\1\2", 4), value, mr::Time(13ms)});
  harness.replay();
  CHECK(harness.results() == Lines{"258[10,20)=5"});
}

TEST_CASE("A result is keyed KEY@START on KEY's partition, unless its encodings are replaced") {
  using Result = mr::WindowResult<std::string, std::int64_t>;
  const auto spelled = [](auto spell) {
    return mr::custom_codec<Result>(spell, [](std::string_view) { return Result(); });
  };
  mr::Topology topology;
  const auto counts = windows(samples(topology), mr::tumbling(1min)).count("counts");
  counts.to("out");
  counts.to("own", {.codec = spelled([](const Result& result) { return std::to_string(result.value); }),
                    .key_codec = spelled([](const Result& result) { return result.key; })});
  Harness harness(topology, 12);
  harness.put("foobar", 61'000);
  harness.replay();
  CHECK(pairs(harness) == Lines{R"(foobar@1970-01-01T00:01:00.000Z={"key":"foobar","start":"1970-01-01T00:01:00.000Z",)"
                                R"("end":"1970-01-01T00:02:00.000Z","final":true,"value":1})"});
  CHECK(harness.log.records("out")[0].partition == 6);
  CHECK(harness.log.records("out")[0].timestamp == mr::Time(119'999ms));
  CHECK(pairs(harness, "own") == Lines{"foobar=1"});
}

TEST_CASE("A late record comes out once and whole, however many aggregates share its window") {
  mr::Topology topology;
  const auto windowed = windows(samples(topology), mr::tumbling(10ms), true);
  count_to_topics(windowed);
  windowed.max("maxima", &Sample::amount).to("maxima");
  Harness harness(topology);
  harness.put("A", 25);
  harness.put(0, "B", 3, 7);
  harness.replay();
  CHECK(
      harness.values("late") ==
      Lines{
          R"({"origin":{"topic":"in","partition":0,"offset":1},"time":"1970-01-01T00:00:00.003Z",)"
          R"("watermark":"1970-01-01T00:00:00.025Z","value":{"key":"B","time":"1970-01-01T00:00:00.003Z","amount":7}})"});
}

TEST_CASE("Final results feed further windows, with nothing late") {
  mr::Topology topology;
  const auto small = windows(samples(topology), mr::tumbling(10ms).allowed_lateness(25ms)).count("small").to_stream();
  const auto large = small.group_by([](const auto&) { return "all"; }).window(mr::tumbling(30ms));
  large.sum("large", [](const auto& result) { return result.value; }).to("out");
  Harness harness(topology);
  harness.settings.batch_records = harness.settings.firing_effort = 1;
  for (const int time : {1, 12, 31, 29, 45, 28, 200}) harness.put(time % 2 == 0 ? "A" : "B", time);
  harness.settle();
  CHECK(harness.results() == Lines{"all[0,30)=4", "all[30,60)=2"});
  CHECK(harness.worker().counters().late == 0);
}

TEST_CASE("A key from the payload is repartitioned, unless the topic is known to be partitioned by it") {
  for (const bool promised : {false, true}) {
    mr::Topology topology;
    const auto stream = topology.stream<Sample>(
        "in", {.max_delay = 0ms, .time = &Sample::time, .key = &Sample::key, .partitioned_by_key = promised});
    count_to_topics(windows(stream, mr::tumbling(10ms)));
    CHECK(mr::detail::Plan(topology.graph(), {"app"}).subtopologies().size() == (promised ? 1 : 2));
    Harness harness(topology);
    harness.put_raw(std::nullopt, R"({"key":"A","time":1,"amount":1})");
    harness.replay();
    CHECK(harness.results() == Lines{"A[0,10)=1"});
  }
}

TEST_CASE("A record without the key or the time that its window needs is a bad record") {
  mr::Topology topology;
  topology.stream<std::string>("in", {.max_delay = 0ms})
      .group_by_key()
      .window(mr::tumbling(1s))
      .count("counts")
      .to("out");
  Harness harness(topology);
  SECTION("key") {
    harness.put_raw(std::nullopt, "x");
    CHECK_THROWS_WITH(harness.replay(), ContainsSubstring("offset 0") && ContainsSubstring("has no key"));
  }
  SECTION("time") {
    harness.log.append("in", {"key", "x"});
    CHECK_THROWS_WITH(harness.replay(), ContainsSubstring("has no timestamp"));
  }
}

TEST_CASE("A wrong topology is refused before anything is read") {
  mr::Topology topology;
  const auto plan = [&] { return mr::detail::Plan(topology.graph(), {"app"}); };
  CHECK_THROWS_WITH(plan(), ContainsSubstring("empty"));
  CHECK_THROWS_WITH(mr::hopping(1min, 5min), ContainsSubstring("longer than the size"));
  CHECK_THROWS_WITH(mr::tumbling(0s), ContainsSubstring("size is 0s"));
  CHECK_THROWS_WITH(mr::tumbling(1s).allowed_lateness(-1s), ContainsSubstring("allowed_lateness is -1s"));
  CHECK_THROWS_WITH(mr::parse_window("hopping:5m"), ContainsSubstring("hopping:5m/1m"));

  const auto windowed = windows(topology.stream<Sample>("in"), mr::session(1s));
  windowed.count("counts").to("out");
  CHECK_THROWS_WITH(plan().check_sources(false), ContainsSubstring("needs a max_delay"));
  CHECK_THROWS_WITH(mr::detail::Plan(topology.graph(), {"app", 1s}).check_sources(true),
                    ContainsSubstring("needs an idle_timeout"));
  CHECK_THROWS_WITH(windowed.aggregate("plain", 0, [](int&, const Sample&) {}), ContainsSubstring("needs a merge"));
  SECTION("a repeated name") {
    windowed.count("counts").to("more");
    CHECK_THROWS_WITH(plan(), ContainsSubstring("two stores are named 'counts'"));
  }
  SECTION("a name that Kafka would not take") {
    windowed.count("../up").to("more");
    CHECK_THROWS_WITH(plan(), ContainsSubstring("cannot be the name of a store"));
  }
  SECTION("a topic that is read twice") {
    topology.stream<Sample>("in").to("more");
    CHECK_THROWS_WITH(plan(), ContainsSubstring("read twice"));
  }
}
