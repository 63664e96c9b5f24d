// Tests what a backfill does at the end of its input, against a real broker.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "app/commands/stats.hpp"

using Catch::Matchers::ContainsSubstring;

namespace {

std::string event_at(const std::string& key, const std::string& time) {
  return fmt::format(R"({{"k":"{}","t":"2026-04-10T{}:00Z"}})", key, time);
}

Lines hourly_backfill(const Stats& stats) {
  return stats.command("replay") + Lines{"--window", "tumbling:1h", "--output", stats.sink + "=kafka:" + stats.sink};
}

}  // namespace

TEST_CASE("A backfill leaves the hour open that its input has not closed") {
  Stats stats(2);
  stats.cluster.produce(stats.source, {{.value = event_at("a", "09:10")},
                                       {.value = event_at("a", "10:10")},
                                       {.value = event_at("a", "10:20"), .partition = 1}});
  Lines flags{"--from", "2026-04-10"};
  SECTION("without --to") {}
  SECTION("with a --to beyond the input") { flags = flags + Lines{"--to", "2026-04-11"}; }
  const Outcome backfill = run(hourly_backfill(stats) + flags);
  CHECK(backfill.status == 0);
  CHECK(stats.counts() == Lines{"a=1"});
  CHECK_THAT(backfill.err, ContainsSubstring("windows left open, and not written: 1\n") &&
                               ContainsSubstring("partition 0 has closed event time up to 2026-04-10T10:10:00.000Z"));
}

TEST_CASE("An empty partition holds a backfill's windows open until it is idle, or the input is said to be complete") {
  Stats stats(2);
  stats.cluster.produce(stats.source, {{.value = event_at("a", "09:10")}, {.value = event_at("b", "10:10")}});
  CHECK_THAT(run(hourly_backfill(stats)).err, ContainsSubstring("partition 1 has closed no event time"));
  CHECK(stats.counts().empty());
  Lines flags;
  SECTION("idle") { flags = {"--idle-timeout", "0s"}; }
  SECTION("complete") { flags = {"--input-complete"}; }
  CHECK_THAT(run(hourly_backfill(stats) + flags).err,
             ContainsSubstring("written 2,") && !ContainsSubstring("left open"));
  CHECK(stats.counts() == Lines{"a=1", "b=1"});
}

TEST_CASE("A backfill from files goes as far as the latest of them, however long ago that is") {
  Stats stats;
  Lines flags{"--idle-timeout", "1s"};
  for (const auto& [key, time] : {std::pair("a", "08:10"), {"b", "09:10"}, {"c", "10:10"}}) {
    const std::string file = stats.state.path() / fmt::format("{}.jsonl", key);
    write_file(file, event_at(key, time) + "\n");
    flags = flags + Lines{"--input", stats.source + "=" + file};
  }
  CHECK_THAT(run(hourly_backfill(stats) + flags).err, ContainsSubstring("windows left open, and not written: 1\n"));
  CHECK(stats.counts() == Lines{"a=1", "b=1"});
}

TEST_CASE("A replay of a file names the line whose date has made the others late") {
  const Outcome replay = run({"window_stats", "replay", "--input", "events=jsonl:-", "--time-field", "t", "--window",
                              "tumbling:1m", "--max-delay", "1m"},
                             fmt::format("{}\n{}\n{}\n{}\n", event_at("a", "09:10"), R"({"t":"2226-04-10T09:11:00Z"})",
                                         event_at("a", "09:12"), event_at("a", "09:13")));
  CHECK_THAT(replay.err,
             ContainsSubstring("line 2 is dated 2226-04-10T09:11:00.000Z") && !ContainsSubstring("would have kept"));
}
