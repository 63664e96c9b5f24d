// No result comes from a window that began before its store's input did.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/harness.hpp"

using Catch::Matchers::ContainsSubstring;

namespace {

// One record of key A for each millisecond of `[from, to)`, with that as its Kafka timestamp.
void put_each(Harness& harness, std::int64_t from, std::int64_t to, std::int32_t partition = 0) {
  for (std::int64_t time = from; time < to; ++time)
    harness.log.append("in", {"A", sample_json("A", time, 1), mr::detail::time_at(time), {}, partition});
}

mr::Topology counting(const mr::Window& window, bool rekey = false, mr::Duration max_delay = 0ms) {
  mr::Topology topology;
  windows(samples(topology, max_delay), window, rekey).count("counts").to("out");
  return topology;
}

mr::Topology counting_tens_and(const std::function<void(const Samples&)>& add_more) {
  mr::Topology topology;
  const Samples stream = samples(topology).repartition("shared");
  windows(stream, mr::tumbling(10ms)).count("tens").to("tens");
  add_more(stream);
  return topology;
}

std::uint64_t withheld(Harness& harness) { return harness.worker().counters().partial_windows; }

}  // namespace

TEST_CASE("A start within a window withholds that window, and counts it") {
  const bool rekey = GENERATE(false, true);
  const std::string key = rekey ? "all" : "A";
  Harness harness(counting(mr::tumbling(60ms), rekey));
  put_each(harness, 0, 40);
  harness.log.start_offsets[{"in", 0}] = 30;
  harness.settle();
  harness.crash(Harness::Disk::lost);
  put_each(harness, 40, 121);
  harness.settle();
  CHECK(harness.results() == Lines{key + "[60,120)=60"});
  CHECK(withheld(harness) == 1);
  CHECK_THAT(harness.logged(), ContainsSubstring("withheld partial window 1: store 'counts'"));
}

TEST_CASE("A start at a window's first record withholds nothing, however long the max_delay") {
  Harness harness(counting(mr::tumbling(2s), false, 1500ms));
  put_each(harness, 0, 5501);
  harness.log.start_offsets[{"in", 0}] = 2000;
  harness.settle();
  CHECK(harness.results() == Lines{"A[2000,4000)=2000"});
  CHECK(withheld(harness) == 0);
}

TEST_CASE("A start after a quiet time withholds nothing") {
  Harness harness(counting(mr::tumbling(10ms)));
  put_each(harness, 0, 5);
  harness.log.start_offsets[{"in", 0}] = 5;
  harness.settle();
  put_each(harness, 25, 31);
  harness.settle();
  CHECK(harness.results() == Lines{"A[20,30)=5"});
}

TEST_CASE("The partition that starts latest decides which windows are whole beyond a repartition") {
  Harness harness(counting(mr::tumbling(10ms), true), 2);
  for (const std::int32_t partition : {0, 1}) put_each(harness, 0, 31, partition);
  harness.log.start_offsets[{"in", 1}] = 15;
  harness.settle();
  CHECK(harness.results() == Lines{"all[20,30)=20"});
  CHECK(withheld(harness) == 2);
}

TEST_CASE("A window whose first records retention has removed is withheld, live and replayed") {
  Harness harness(counting(mr::tumbling(10ms)));
  put_each(harness, 0, 20);
  harness.log.append("in", {.watermark = mr::Time(20ms)});
  harness.log.delete_before({"in", 0}, 5);
  GENERATE(true, false) ? harness.settle() : harness.replay();
  CHECK(harness.results() == Lines{"A[10,20)=10"});
}

TEST_CASE("A partition that retention has emptied is whole from the topic's retention ago") {
  Harness harness(counting(mr::tumbling(10ms)));
  put_each(harness, 0, 5);
  harness.log.delete_before({"in", 0}, 5);
  harness.clock.time = mr::Time(1h);
  harness.log.retention = 1h - 6ms;
  for (int steps = 0; steps < 100; ++steps) harness.worker().step();
  put_each(harness, 8, 21);
  harness.settle();
  CHECK(harness.results() == Lines{"A[10,20)=10"});
}

TEST_CASE("Where Kafka's timestamps are the event times, a removed record may be later than the first that is left") {
  mr::Topology topology;
  const auto stream = topology.stream<Sample>("in", {.max_delay = 5ms, .idle_timeout = mr::never});
  windows(stream, mr::tumbling(10ms)).count("counts").to("out");
  Harness harness(topology);
  for (const std::int64_t time : {11, 9, 12, 25, 100}) put_each(harness, time, time + 1);
  harness.log.delete_before({"in", 0}, 1);
  harness.settle();
  CHECK(harness.results() == Lines{"A[20,30)=1"});
}

TEST_CASE("After deduplicate, a window is partial while a record may be the copy of one before the start") {
  mr::Topology topology;
  windows(samples(topology).deduplicate("seen", 5ms, &Sample::amount), mr::tumbling(10ms)).count("counts").to("out");
  Harness harness(topology);
  for (const auto& [time, id] : {std::pair(9, 1), {11, 1}, {25, 2}, {100, 3}}) harness.put(0, "A", time, id);
  harness.log.start_offsets[{"in", 0}] = 1;
  harness.settle();
  CHECK(harness.results() == Lines{"A[20,30)=1"});
}

TEST_CASE("Windows after a join with an unlimited bound are refused after a late start") {
  mr::Topology topology;
  const Samples stream = samples(topology);
  const auto later = [](const Sample& /*first*/, const Sample& second) { return second; };
  windows(stream.join("ever", stream, {.after = mr::unlimited}, later), mr::tumbling(10ms)).count("counts").to("out");
  Harness harness(topology);
  put_each(harness, 0, 30);
  harness.log.start_offsets[{"in", 0}] = 1;
  CHECK_THROWS_WITH(harness.settle(), ContainsSubstring("no window of store 'counts' can be whole"));
  CHECK(harness.results().empty());
}

TEST_CASE("Hopping, sliding and session windows that reach back before the start are withheld") {
  const auto [window, expected] = GENERATE(table<mr::Window, Lines>({
      {mr::hopping(10ms, 5ms), {"A[15,25)=1", "A[20,30)=1"}},
      {mr::sliding(4ms), {"A[16,20)=1", "A[12,16)=1"}},
      {mr::session(5ms), {"A[20,20)=1"}},
  }));
  Harness harness(counting(window));
  for (const std::int64_t time : {10, 11, 12, 20, 100}) harness.put("A", time);
  harness.log.start_offsets[{"in", 0}] = 1;
  harness.settle();
  Lines wanted = expected;
  std::ranges::sort(wanted);
  CHECK(harness.results() == wanted);
  CHECK(withheld(harness) > 0);
}

TEST_CASE("Early results of a partial window are withheld too, as they would replace a whole one") {
  mr::Topology topology;
  windows(samples(topology), mr::tumbling(10ms)).emit_updates().count("counts").to("out");
  Harness harness(topology);
  put_each(harness, 0, 8);
  harness.log.start_offsets[{"in", 0}] = 5;
  harness.settle();
  put_each(harness, 8, 11);
  harness.settle();
  CHECK(harness.results() == Lines{"A[10,20)~1"});
}

TEST_CASE("A window over results is withheld if one of those results was") {
  mr::Topology topology;
  windows(samples(topology), mr::session(5ms))
      .count("sessions")
      .to_stream()
      .group_by_key()
      .window(mr::tumbling(20ms))
      .count("sessions-per-window")
      .to("out");
  Harness harness(topology);
  put_each(harness, 0, 25);
  for (const std::int64_t time : {35, 45, 100}) harness.put("A", time);
  harness.log.start_offsets[{"in", 0}] = 5;
  harness.settle();
  CHECK(harness.results() == Lines{"A[40,60)=1"});
}

TEST_CASE("An aggregate that is added, or that returns, withholds its open windows, and the others withhold none") {
  const bool rekey = GENERATE(false, true);
  const std::string key = rekey ? "all" : "A";
  const mr::Topology without = counting_tens_and([](const Samples&) {});
  const mr::Topology with = counting_tens_and(
      [&](const Samples& stream) { windows(stream, mr::tumbling(100ms), rekey).count("hundreds").to("out"); });
  Harness harness(without);
  std::int64_t time = 0;
  for (const auto& [topology, until] :
       {std::pair(without, 55), {with, 255}, {without, 265}, {with, 275}, {with, 401}}) {
    harness.upgrade(topology);
    put_each(harness, std::exchange(time, until), until);
    harness.settle();
  }
  CHECK(harness.results() == Lines{key + "[100,200)=100", key + "[300,400)=100"});
  const Lines tens = harness.results("tens");
  CHECK(tens.size() == 40);
  CHECK(std::ranges::all_of(tens, [](const std::string& line) { return line.ends_with("=10"); }));
}

TEST_CASE("A record is not reported as unmatched if its partner may lie before the start") {
  mr::Topology topology;
  const auto payments = topology.stream<std::string>("payments", {.max_delay = 0ms, .idle_timeout = mr::never});
  samples(topology)
      .left_join("paid", payments, mr::within(10ms),
                 [](const Sample& order, const std::optional<std::string>& payment) {
                   return order.key + (payment ? " paid" : " unpaid");
                 })
      .to("out");
  Harness harness(topology);
  harness.log.append("payments", {"A", "in advance", mr::Time(5ms)});
  harness.log.start_offsets[{"payments", 0}] = 1;
  harness.log.append("payments", {"Z", "later", mr::Time(100ms)});
  for (const auto& [key, time] : {std::pair("A", 8), {"B", 30}, {"Z", 100}}) harness.put(key, time);
  harness.settle();
  Lines out = harness.values();
  std::ranges::sort(out);
  CHECK(out == Lines{"B unpaid", "Z paid"});
  CHECK(withheld(harness) == 1);
}

TEST_CASE("A join is refused if it is added after its table has been read, and not if the table is new too") {
  const auto build = [](bool reads_table, bool joins) {
    mr::Topology topology;
    const Samples stream = samples(topology).repartition("shared");
    stream.to("copied");
    if (!reads_table) return topology;
    const auto names = topology.table<std::string>("names", {.max_delay = 0ms});
    names.to("copied-names");
    if (joins) stream.join("named", names, [](const Sample&, const std::string& name) { return name; }).to("out");
    return topology;
  };
  const bool was_read = GENERATE(true, false);
  Harness harness(build(was_read, false));
  harness.log.create("names", 1);
  harness.log.append("names", {"A", "first", mr::Time(0ms)});
  harness.put("A", 1);
  harness.settle();
  harness.upgrade(build(true, true));
  harness.put("A", 2);
  if (was_read) {
    CHECK_THROWS_WITH(harness.settle(), ContainsSubstring("store 'named' needs every row of topic 'names'"));
  } else {
    harness.settle();
    harness.wait(5s);
    CHECK(harness.values() == Lines{"first"});
  }
}
