// Tests where late records go, and how they are reported.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/app/cli/summary.hpp>

#include "support/harness.hpp"
#include "support/state_import.hpp"

using Catch::Matchers::ContainsSubstring;
using mr::detail::millis;

namespace {

constexpr std::int64_t minute = 60'000;
constexpr std::int64_t year = 365L * 24 * 60 * minute;

mr::Topology counts_with_late(const mr::Window& window, bool rekey = false) {
  mr::Topology topology;
  count_to_topics(windows(samples(topology), window, rekey));
  return topology;
}

// The timer example of the manual, with a timeout of two minutes. It sends the minute at which a key fell silent.
mr::Topology silence_watch(bool sets_late_aside) {
  mr::Topology topology;
  const auto watch = samples(topology).processor("watch");
  const auto seen = watch.store<mr::Time>("seen");
  const auto silent = watch.output<std::int64_t>();
  watch.on_record([=](mr::Context<std::string>& context, const Sample&) {
    auto& deadline = context[seen].update(context.key());
    context.cancel_timer(deadline);
    deadline = std::max(deadline, context.time() + 2min);
    context.set_timer(deadline);
  });
  watch.on_timer([=](mr::Context<std::string>& context) {
    context.send(silent, millis(context.time()) / minute);
    context[seen].erase(context.key());
  });
  silent.to("out");
  if (sets_late_aside) watch.late().to("late");
  return topology;
}

std::string summary_after(const std::vector<std::int64_t>& times) {
  mr::Topology topology;
  const mr::SourceOptions<Sample> options{.max_delay = 1min, .time = &Sample::time, .trust_future_times = true};
  count_to_topics(windows(topology.stream<Sample>("in", options), mr::tumbling(1min)));
  Harness harness(topology);
  for (const std::int64_t time : times) harness.put("A", time);
  harness.replay();
  return summarize(harness.plan(), harness.worker().counters(), 1s);
}

}  // namespace

TEST_CASE("A processor with timers counts the records behind its watermark, and late() takes them") {
  const bool sets_late_aside = GENERATE(false, true);
  Harness harness(silence_watch(sets_late_aside));
  for (const int time : {10, 11, 12, 5, 13}) harness.put("A", time * minute);
  harness.replay();
  CHECK(harness.values() == Lines{"15"});
  CHECK(harness.worker().counters().late == 1);
  CHECK(harness.worker().counters().shortfall.at("in") == 7min);
  if (sets_late_aside) {
    CHECK(harness.late() == Lines{"A@300000"});
    CHECK(harness.logged().empty());
  } else {
    CHECK_THAT(harness.logged(), ContainsSubstring("'watch' gets late record 1 at topic in, partition 0, offset 3"));
  }
}

TEST_CASE("A processor's late records go to on_record or to late(), and never to both") {
  mr::Topology topology;
  const auto echo = samples(topology).processor("echo");
  const auto times = echo.output<std::int64_t>();
  echo.on_record(
      [=](mr::Context<std::string>& context, const Sample&) { context.send(times, millis(context.time())); });
  times.to("out");
  Lines expected{"5", "1"};
  std::uint64_t late = 1;
  SECTION("without event time, none is late") { late = 0; }
  SECTION("in time order") { echo.in_time_order(); }
  SECTION("with a store that expires") { std::ignore = echo.store<int>("recent", 1h); }
  SECTION("with late()") {
    echo.late().to("late");
    expected = {"5"};
  }
  Harness harness(topology);
  harness.put("A", 5);
  harness.put("A", 1);
  harness.replay();
  CHECK(harness.values() == expected);
  CHECK(harness.worker().counters().late == late);
}

TEST_CASE("A record for a window that closed before allowed_lateness was raised reaches late()") {
  const mr::Window window = GENERATE(mr::tumbling(10ms), mr::hopping(10ms, 5ms), mr::session(5ms), mr::sliding(5ms));
  const bool rekey = GENERATE(false, true);
  CAPTURE(describe(window.shape()), rekey);
  Harness harness(counts_with_late(window, rekey));
  for (const int time : {1, 25}) harness.put("A", time);
  harness.settle();
  const Lines closed = harness.results();
  REQUIRE(!closed.empty());

  harness.upgrade(counts_with_late(window.allowed_lateness(100ms), rekey));
  harness.put("A", 1);
  harness.put("A", 40);
  harness.settle();
  harness.crash(Harness::Disk::lost);
  harness.put("A", 0);
  harness.put("A", 26);
  harness.settle();
  CHECK(harness.late() == Lines{"A@0", "A@1"});
  CHECK(harness.results() == closed);
  CHECK_THAT(harness.logged(), !ContainsSubstring("dropped"));
}

TEST_CASE("A record for a window that imported state has closed reaches late()") {
  const mr::Window window = GENERATE(mr::tumbling(10ms), mr::session(5ms));
  const bool rekey = GENERATE(false, true);
  Harness harness(counts_with_late(window, rekey));
  const mr::TextRules rules;
  mr::detail::MemoryBackends backends;
  const mr::detail::Environment environment{harness.plan(), harness.log, nullptr,         backends,
                                            harness.clock,  rules,       harness.settings};
  mr::detail::StateImport importer(environment,
                                   [](const std::string&, std::int32_t) { return mr::detail::StateImport::Offsets(); });
  for (const char* line :
       {R"({"kind":"header","version":1})", R"({"kind":"store","store":"counts","closed_to":20})", R"({"kind":"end"})"})
    importer.add(line);
  finish_import(importer, harness.log);
  for (const int time : {19, 20, 100}) harness.put("A", time);
  harness.settle();
  CHECK(harness.late() == Lines{"A@19"});
  CHECK(harness.results().size() == 1);
}

TEST_CASE("The summary names a record whose date has made the others late") {
  const std::string advice = "would have kept";
  CHECK_THAT(
      summary_after({0, minute, 200 * year, 2 * minute, 3 * minute, 300 * year, 4 * minute, 5 * minute}),
      ContainsSubstring("late 4,") && ContainsSubstring("offset 2 is dated 2169-") && !ContainsSubstring(advice));
  CHECK_THAT(summary_after({200 * year, 0, minute}), ContainsSubstring("offset 0 is dated 2169-"));
  CHECK_THAT(summary_after({0, 300 * minute, minute, 2 * minute}),
             ContainsSubstring("offset 1 is dated") && ContainsSubstring(advice));
}

TEST_CASE("The summary blames no record for a gap in the input, and advises no delay of years") {
  CHECK_THAT(summary_after({0, year, year + 10 * minute, year + minute, year + 2 * minute}),
             !ContainsSubstring("is dated") && ContainsSubstring("would have kept"));
  CHECK_THAT(summary_after({10 * year, 10 * year + 1, 0, 10 * year + 2}),
             ContainsSubstring("about 3650d out of order") && !ContainsSubstring("would have kept"));
}

TEST_CASE("A replay stops where --from may have missed records that are dated long after their Kafka timestamps") {
  const mr::Topology topology = counts_with_late(mr::tumbling(1h));
  Harness harness(topology);
  const mr::detail::Plan plan(topology.graph(), {.app_id = "app", .from = harness.clock.now() + 1h});
  harness.put("A", millis(harness.clock.now() + 2h));
  harness.log.bounded = true;
  const mr::TextRules rules;
  const mr::detail::Environment environment{plan,          harness.log, nullptr,         harness.backends,
                                            harness.clock, rules,       harness.settings};
  mr::detail::Worker worker(environment);
  const auto replay = [&] {
    while (worker.step() != mr::detail::Worker::Status::finished) harness.clock.time += 10ms;
  };
  CHECK_THROWS_WITH(replay(), ContainsSubstring("offset 0") && ContainsSubstring("--trust-future-times"));
  CHECK(harness.results().empty());
}
