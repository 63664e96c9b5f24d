// Tests replays whose input may continue later, such as replays into a topic or a read model.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/harness.hpp"

using Catch::Matchers::ContainsSubstring;
using mr::detail::millis;

namespace {

void backfill(Harness& harness) {
  harness.settings.input_as_of = harness.clock.now();
  harness.settings.operators.of<mr::detail::AsyncSettings>().calls_inline = true;
  harness.replay();
  harness.worker().count_open_windows();
}

mr::Topology counts_in(const mr::Window& window, bool rekey = false, mr::Duration max_delay = 0ms,
                       mr::Duration idle_timeout = mr::never) {
  mr::Topology topology;
  count_to_topics(windows(samples(topology, max_delay, idle_timeout), window, rekey));
  return topology;
}

class WindowRows final : public mr::ReadModel<mr::WindowKey<std::string>, mr::WindowValue<std::int64_t>> {
 public:
  void write(
      std::span<const mr::RowChange<mr::WindowKey<std::string>, mr::WindowValue<std::int64_t>>> changes) override {
    for (const auto& [key, row, version] : changes)
      rows.push_back(
          spell(key.key, millis(key.window_start), millis(row->window_end), row->final, std::to_string(row->value)));
  }
  [[nodiscard]] bool is_empty() override { return rows.empty(); }

  Lines rows;
};

}  // namespace

TEST_CASE("A backfill writes the windows that a live run has closed, and counts the rest") {
  const mr::Window window =
      GENERATE(mr::tumbling(10ms), mr::hopping(30ms, 10ms).allowed_lateness(4ms), mr::session(4ms), mr::sliding(10ms));
  const bool rekey = GENERATE(false, true);
  CAPTURE(describe(window.shape()), rekey);
  const mr::Topology topology = counts_in(window, rekey, 2ms);
  const auto fill = [](Harness& harness) {
    harness.settings.firing_effort = 2;
    for (int time = 0; time < 100; time += 3) harness.put(0, "A", time);
    for (int time = 0; time < 70; time += 7) harness.put(1, "B", time);
  };
  Harness live(topology, 2);
  fill(live);
  live.settle();
  Harness whole(topology, 2);
  fill(whole);
  whole.replay();
  Harness open(topology, 2);
  fill(open);
  open.settings.cache_bytes = GENERATE(0, 1'000'000);
  backfill(open);

  CHECK(open.results() == live.results());
  CHECK(open.results().size() < whole.results().size());
  CHECK(open.worker().counters().open_windows == whole.results().size() - open.results().size());
  CHECK_THAT(open.logged(), ContainsSubstring("partition 1 has closed event time up to 1970-01-01T00:00:00.061Z") &&
                                ContainsSubstring("windows of store 'counts' that the input has not closed"));
}

TEST_CASE("A backfill lets a quiet partition follow the wall clock, as a live run does") {
  Harness harness(counts_in(mr::tumbling(1h), true, 0ms, 1min), 2);
  const std::int64_t start = millis(harness.clock.now());
  harness.put(0, "A", start);
  harness.clock.time += 90min;
  harness.put(0, "A", start + 10);
  std::size_t closed = 0;
  SECTION("once it has been quiet for its idle_timeout") {
    harness.clock.time += 2min;
    closed = 1;
  }
  SECTION("but not while a backlog comes in") {}
  SECTION("nor while a transaction is open") {
    harness.log.append("in", {.key = "A", .value = sample_json("A", start + 20, 1)}, harness.log.begin("producer"));
    harness.clock.time += 2min;
  }
  backfill(harness);
  CHECK(harness.results().size() == closed);
  CHECK(harness.worker().counters().open_windows == 1 - closed);
}

TEST_CASE("With an unlimited max_delay, a backfill allows for as much disorder as it has seen") {
  Harness harness(counts_in(mr::tumbling(10ms), false, mr::unlimited));
  for (const int time : {1, 12, 5, 15, 25}) harness.put("A", time);
  backfill(harness);
  CHECK(harness.results() == Lines{"A[0,10)=2"});
  CHECK(harness.worker().counters().open_windows == 2);
}

TEST_CASE("A backfill fires only the timers that are due") {
  mr::Topology topology;
  const auto processor = samples(topology).processor("timers");
  const auto out = processor.output<std::string>();
  using Context = mr::Context<std::string>;
  const bool wall = GENERATE(false, true);
  processor.on_record([=](Context& context, const Sample& sample) {
    wall ? context.set_wall_timer(context.now() + (sample.key == "A" ? 0h : 24h))
         : context.set_timer(context.time() + 10ms);
  });
  const auto ring = [=](Context& context) { context.send(out, context.key()); };
  wall ? processor.on_wall_timer(ring) : processor.on_timer(ring);
  out.to("out");
  Harness harness(topology);
  harness.put("A", 1);
  harness.put("B", 15);
  harness.put("C", 20);
  backfill(harness);
  CHECK(harness.values() == Lines{"A"});
  CHECK_THAT(harness.logged(), ContainsSubstring("--input-complete"));
}

TEST_CASE("A backfill does not call a record unmatched while its partner may still come") {
  mr::Topology topology;
  const mr::SourceOptions<std::string> timed{.max_delay = 0ms, .idle_timeout = mr::never};
  topology.stream<std::string>("left", timed)
      .left_join(
          "pairs", topology.stream<std::string>("right", timed), mr::within(10ms),
          [](const std::string& left, const std::optional<std::string>& right) { return left + right.value_or("-"); })
      .to("out");
  Harness harness(topology);
  const auto put = [&](const std::string& topic, const std::string& key, int time) {
    harness.log.append(topic, {.key = key, .value = key, .timestamp = mr::detail::time_at(time)});
  };
  put("left", "a", 1);
  put("left", "b", 15);
  put("right", "c", 20);
  backfill(harness);
  CHECK(harness.values() == Lines{"a-"});
}

TEST_CASE("A backfill ends with the last row behind a rate limit") {
  mr::Topology topology;
  topology.table<std::string>("in").limit_rate("calm", 24h).to("out");
  Harness harness(topology);
  for (const char* value : {"1", "2", "3"}) harness.put_raw("k", value);
  backfill(harness);
  CHECK(harness.values() == Lines{"1", "3"});
}

TEST_CASE("A backfill waits for a lookup that is tried again") {
  mr::Topology topology;
  const auto fetch = [](const Sample& sample, const mr::Attempt& attempt) {
    if (attempt.number == 1) throw std::runtime_error("not yet");
    return sample.key;
  };
  samples(topology).look_up("get", fetch, {.retries = {1s}}).to("out");
  Harness harness(topology);
  harness.put("A", 1);
  backfill(harness);
  CHECK(harness.values() == Lines{"A"});
}

TEST_CASE("A fill gives an open window its running value, and not as final") {
  mr::Topology topology;
  const auto model = std::make_shared<WindowRows>();
  windows(samples(topology), mr::tumbling(10ms), true).emit_updates().count("counts").into("rows", model);
  Harness harness(topology);
  harness.settings.operators.of<mr::detail::ReadModelSettings>().filled = {"rows"};
  for (const int time : {1, 2, 12}) harness.put("A", time);
  backfill(harness);
  CHECK(model->rows == Lines{"all[0,10)=2", "all[10,20)~1"});
}
