// Tests the rules of event time, one by one. Unless a test says otherwise, it counts by key in tumbling windows of 10
// ms.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/harness.hpp"

using Catch::Matchers::ContainsSubstring;
using mr::detail::millis;

namespace {

struct Shape {
  mr::Window window = mr::tumbling(10ms);
  bool rekey = false;
  mr::Duration max_delay = 0ms;
  mr::Duration idle_timeout = mr::never;
};

mr::Topology counts(const Shape& shape = {}) {
  mr::Topology topology;
  count_to_topics(windows(samples(topology, shape.max_delay, shape.idle_timeout), shape.window, shape.rekey));
  return topology;
}

void stall(Harness& harness, std::int32_t stalled) {
  harness.log.fetch_limit = [stalled](const std::string& topic, std::int32_t partition) {
    return topic == "in" && partition == stalled ? 0 : 100;
  };
}

}  // namespace

TEST_CASE("A partition that is read first makes no record of another late") {
  Harness harness(counts({.rekey = true, .idle_timeout = 1min}), 2);
  harness.put(0, "x", 1);
  harness.put(0, "x", 101);
  harness.put(1, "y", 2);
  harness.put(1, "y", 102);
  stall(harness, 1);
  harness.wait(2s);
  harness.wait(2s);
  REQUIRE(harness.worker().counters().read == 2);
  harness.log.fetch_limit = nullptr;
  harness.settle();
  CHECK(harness.results() == Lines{"all[0,10)=2"});
  harness.wait(2min);
  CHECK(harness.results() == Lines{"all[0,10)=2", "all[100,110)=2"});
  CHECK(harness.late().empty());
}

TEST_CASE("A fetch that stalls past idle_timeout makes nothing idle") {
  Harness harness(counts({.rekey = true, .idle_timeout = 1min}), 2);
  harness.put(0, "A", 1);
  harness.put(0, "A", 100);
  harness.put(1, "B", 2);
  stall(harness, 1);
  harness.settle();
  harness.wait(5min);
  harness.wait(5min);
  CHECK(harness.results().empty());
  harness.log.fetch_limit = nullptr;
  harness.settle();
  harness.wait(2min);
  CHECK(harness.results() == Lines{"all[0,10)=2", "all[100,110)=1"});
  CHECK(harness.late().empty());
}

TEST_CASE("A partition that has never had a record holds nobody back beyond idle_timeout") {
  Harness harness(counts({.rekey = true, .idle_timeout = 1min}), 2);
  harness.put(0, "A", 1);
  harness.put(0, "A", 15);
  harness.settle();
  harness.wait(50s);
  CHECK(harness.results().empty());
  CHECK_THAT(harness.logged(),
             ContainsSubstring("wait on topic 'in' partition 1") && ContainsSubstring("--idle-timeout"));
  harness.wait(10s);
  CHECK(harness.results() == Lines{"all[0,10)=1", "all[10,20)=1"});
}

TEST_CASE("A punctual record on an idle partition is counted though its worker was away for minutes") {
  Harness harness(counts({.rekey = true, .idle_timeout = 1min}), 2);
  harness.settle();
  harness.wait(2min);
  harness.crash(Harness::Disk::kept);
  const std::int64_t now = millis(harness.clock.now());
  harness.put(1, "A", now);
  harness.clock.time += 10min;
  harness.settle();
  harness.wait(2min);
  CHECK(harness.results() == Lines{spell("all", now, now + 10, true, "1")});
  CHECK(harness.late().empty());
}

TEST_CASE("A crash between two partitions' last frames loses neither") {
  Harness harness(counts({.rekey = true, .idle_timeout = 1min}), 2);
  harness.put(0, "A", 1);
  harness.put(1, "A", 2);
  stall(harness, 1);
  harness.settle();
  harness.wait(2min);
  harness.crash(Harness::Disk::lost);
  harness.log.fetch_limit = nullptr;
  harness.settle();
  harness.wait(2min);
  CHECK(harness.results() == Lines{"all[0,10)=2"});

  Harness replay(counts({.rekey = true}), 2);
  replay.put(0, "A", 1);
  replay.put(1, "A", 2);
  replay.replay();
  CHECK(replay.results() == Lines{"all[0,10)=2"});
}

TEST_CASE("A quiet stream's last window comes out once, after idle_timeout") {
  Harness harness(counts({.idle_timeout = 1min}));
  harness.put("A", 1);
  harness.put("A", 2);
  harness.settle();
  harness.wait(58s);
  CHECK(harness.results().empty());
  harness.wait(2s);
  harness.wait(1h);
  CHECK(harness.results() == Lines{"A[0,10)=2"});

  SECTION("and a record behind that rise is late, with a warning that names idle_timeout") {
    harness.put("A", 3);
    harness.settle();
    CHECK(harness.late() == Lines{"A@3"});
    CHECK(harness.worker().counters().behind_idleness == 1);
    CHECK_THAT(harness.logged(), ContainsSubstring("offset 2") && ContainsSubstring("idle_timeout had moved"));
  }
}

TEST_CASE("With an idle_timeout of never, a quiet stream's last window waits") {
  Harness harness(counts());
  harness.put("A", 1);
  harness.settle();
  harness.wait(48h);
  CHECK(harness.results().empty());
  CHECK_THAT(harness.logged(), ContainsSubstring("idle_timeout 'never'"));
}

TEST_CASE("The watermark survives a restart on an empty disk") {
  Harness harness(counts());
  harness.put("A", 1);
  harness.put("B", 25);
  harness.settle();
  harness.crash(Harness::Disk::lost);
  harness.put("A", 2);
  harness.settle();
  CHECK(harness.results() == Lines{"A[0,10)=1"});
  CHECK(harness.late() == Lines{"A@2"});
}

TEST_CASE("Payload times near 1970 survive a repartition under Kafka timestamps of today") {
  Harness harness(counts({.rekey = true, .idle_timeout = 1min}), 2);
  harness.put(0, "A", 0);
  harness.put(1, "B", 5);
  harness.settle();
  harness.wait(2min);
  CHECK(harness.results() == Lines{"all[0,10)=2"});
}

TEST_CASE("A record dated a year ahead raises nothing and waits in its own window") {
  Harness harness(counts({.idle_timeout = 1min}));
  harness.put("A", 1);
  harness.put("X", millis(harness.clock.now() + std::chrono::days(365)));
  harness.put("A", 2);
  harness.settle();
  harness.wait(2min);
  CHECK(harness.results() == Lines{"A[0,10)=2"});
  CHECK(harness.late().empty());
  CHECK(harness.worker().counters().far_future == 1);
  harness.wait(std::chrono::days(366));
  CHECK(harness.results().size() == 2);
}

TEST_CASE("A record raises the watermark no further than its Kafka timestamp, unless future times are trusted") {
  for (const bool trust : {false, true}) {
    mr::Topology topology;
    const auto stream = topology.stream<Sample>(
        "in", {.max_delay = 0ms, .idle_timeout = mr::never, .time = &Sample::time, .trust_future_times = trust});
    count_to_topics(windows(stream, mr::tumbling(10ms)));
    Harness harness(topology);
    const std::int64_t now = millis(harness.clock.now());
    harness.put("A", now + 3'600'000);
    harness.put("A", now);
    harness.settle();
    CHECK(harness.late().size() == (trust ? 1 : 0));
    CHECK((harness.logged().find("--trust-future-times") == std::string::npos) == trust);
  }
}

TEST_CASE("Hopping windows take a record one by one, and it is late only if none does") {
  Harness harness(counts({.window = mr::hopping(10ms, 5ms)}));
  for (const int time : {12, 7, 3}) harness.put("A", time);
  harness.replay();
  CHECK(harness.results() == Lines{"A[10,20)=1", "A[5,15)=2"});
  CHECK(harness.late() == Lines{"A@3"});
  // A@3 needs [-5,5) open at a watermark of 12.
  CHECK(harness.worker().counters().shortfall.at("in") == 8ms);
}

TEST_CASE("Hopping windows whose size is no multiple of the hop are aligned to the epoch") {
  Harness harness(counts({.window = mr::hopping(1600ms, 700ms)}));
  harness.put("A", 1709315512577);
  harness.replay();
  CHECK(harness.results() == Lines{"A[1709315511400,1709315513000)=1", "A[1709315512100,1709315513700)=1"});
}

TEST_CASE("One record bridges two sessions") {
  Harness harness(counts({.window = mr::session(10ms), .max_delay = 100ms}));
  for (const int time : {0, 20, 10}) harness.put("A", time);
  harness.replay();
  CHECK(harness.results() == Lines{"A[0,20)=3"});
}

TEST_CASE("Negative times and offsets have their windows") {
  Harness harness(counts({.window = mr::tumbling(10ms).offset(-7ms)}));
  for (const int time : {-18, -17, -8, 2, 3}) harness.put("A", time);
  harness.replay();
  CHECK(harness.results() == Lines{"A[-17,-7)=2", "A[-27,-17)=1", "A[-7,3)=1", "A[3,13)=1"});
}

TEST_CASE("The most extreme times and durations overflow nothing") {
  constexpr mr::Duration limit = mr::detail::time_limit;
  for (const mr::Window& window :
       {mr::hopping(limit, limit / 2).allowed_lateness(limit), mr::session(limit).allowed_lateness(limit)}) {
    mr::Topology topology;
    windows(samples(topology, limit), window, true)
        .count("counts")
        .to_stream()
        .map([](const auto& result) { return result.value; })
        .to("out");
    Harness harness(topology);
    harness.put("A", -limit.count());
    harness.put("A", limit.count());
    harness.replay();
    CHECK(harness.values() == Lines(window.shape().is_session ? 2 : 4, "1"));
  }
}

TEST_CASE("A record that is filtered out has raised the watermark, and a bad one has not") {
  mr::Topology topology;
  count_to_topics(
      windows(samples(topology).filter([](const Sample& sample) { return sample.key != "drop"; }), mr::tumbling(10ms)));
  Harness harness(topology);
  harness.on_bad_record(mr::OnBadRecord::skip);
  harness.put_raw("A", R"({"key":"A","time":500,"amount":"many"})");
  harness.put_raw("A", std::nullopt);
  harness.put("A", 1);
  harness.put("drop", 15);
  harness.put("A", 2);
  harness.settle();
  CHECK(harness.results() == Lines{"A[0,10)=1"});
  CHECK(harness.late() == Lines{"A@2"});
  CHECK(harness.worker().counters().bad == 1);
  CHECK(harness.worker().counters().null_values == 1);
}

TEST_CASE("With an unlimited max_delay nothing is late, and only a replay may have one") {
  Harness harness(counts({.max_delay = mr::unlimited}));
  harness.put("A", 1000);
  harness.put("A", 1);
  CHECK_THROWS_WITH(harness.worker(), ContainsSubstring("limited max_delay"));
  harness.replay();
  CHECK(harness.results() == Lines{"A[0,10)=1", "A[1000,1010)=1"});
}

TEST_CASE("Late records without a side output are counted and logged") {
  mr::Topology topology;
  windows(samples(topology), mr::session(5ms).allowed_lateness(2ms)).count("counts").to("out");
  Harness harness(topology);
  for (const int time : {20, 18, 11}) harness.put("A", time);
  harness.replay();
  CHECK(harness.results() == Lines{"A[18,20)=2"});
  CHECK(harness.worker().counters().late == 1);
  CHECK(harness.worker().counters().shortfall.at("in") == 7ms);
  CHECK_THAT(harness.logged(), ContainsSubstring("late record 1 at topic in, partition 0, offset 2"));
}
