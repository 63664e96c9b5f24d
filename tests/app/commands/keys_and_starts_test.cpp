// Producers with different partitioners, and runs that start within a window, on a real broker.
#include <csignal>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "app/commands/stats.hpp"
#include "catalog/operator_job.hpp"
#include "support/client_partitioners.hpp"

using Catch::Matchers::ContainsSubstring;

namespace {

const mr::Time ten_o_clock{std::chrono::sys_days(std::chrono::year(2026) / 4 / 10) + 10h};

// One record for each minute from `first` until before `last`, counted from ten o'clock.
void put_minutes(const Stats& stats, int first, int last) {
  std::vector<Cluster::Message> messages;
  for (int minute = first; minute < last; ++minute) {
    const mr::Time time = ten_o_clock + minute * 1min;
    messages.push_back({.value = fmt::format(R"({{"k":"A","t":"{}"}})", mr::to_string(time)), .timestamp = time});
  }
  stats.cluster.produce(stats.source, messages);
}

}  // namespace

TEST_CASE("run, check and replay all refuse a join of topics with different partitioners") {
  Cluster cluster;
  const std::string prefix = cluster.name("mixed") + "-";
  unsigned seed = 0;
  while (OperatorJob(seed, operation_named("inner stream join")).scenario().scattered) ++seed;
  for (const auto& [topic, partitioner] :
       {std::pair("a", ClientPartitioner::crc32), std::pair("b", ClientPartitioner::murmur2)}) {
    cluster.admin.create({prefix + topic, 4});
    std::vector<Cluster::Message> messages;
    for (int number = 0; number < 1000; ++number) {
      const std::string key = fmt::format("key-{}", number);
      messages.push_back({key, "1", std::nullopt, partition_by(partitioner, key, 4)});
    }
    cluster.produce(prefix + topic, messages);
  }
  cluster.admin.create({prefix + "out", 1});
  const mr::detail::TemporaryDirectory state;
  for (const std::string verb : {"run", "check", "replay"}) {
    CAPTURE(verb);
    Lines words{"catalog_program", verb,   "--brokers", cluster.settings.brokers, "--operation", "inner stream join",
                "--prefix",        prefix, "--seed",    std::to_string(seed)};
    if (verb != "replay") words = words + Lines{"--app-id", prefix + "app", "--state-dir", state.path()};
    const Outcome outcome = run(words);
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.err, ContainsSubstring("CRC32") && ContainsSubstring("call repartition()"));
  }
  CHECK(!cluster.admin.describe(fmt::format("{0}app-{0}a-changelog", prefix)));
}

TEST_CASE("A reset to half past an hour does not replace that hour's result with a part of it") {
  const bool allows_partial = GENERATE(false, true);
  Stats stats;
  put_minutes(stats, 0, 121);
  const Lines worker = stats.worker("never", "tumbling:1h");
  Process first(worker);
  REQUIRE(eventually([&] { return stats.counts() == Lines{"A=60", "A=60"}; }));
  REQUIRE(first.stop(SIGTERM) == 0);
  REQUIRE(run(stats.tool("reset", "tumbling:1h") + Lines{"--to", "2026-04-10T10:30:00Z", "--yes"}).status == 0);

  Process second(worker + (allows_partial ? Lines{"--allow-partial"} : Lines()));
  const Lines expected = allows_partial ? Lines{"A=30", "A=60", "A=60", "A=60"} : Lines(3, "A=60");
  CHECK(eventually([&] { return stats.counts() == expected; }));
  CHECK(second.stop(SIGTERM) == 0);
  CHECK((second.err().find("partial windows withheld: 1") == std::string::npos) == allows_partial);
}

TEST_CASE("A new application withholds the window that was open where it starts") {
  const auto [start, expected] = GENERATE(table<std::string, Lines>({
      {"latest", {"A=60"}},
      {"2026-04-10T10:15:00Z", {"A=60"}},
      {"2026-04-10T10:00:00Z", {"A=60", "A=60"}},
  }));
  CAPTURE(start);
  Stats stats;
  put_minutes(stats, -20, 30);
  Process worker(stats.worker("never", "tumbling:1h") + Lines{"--start-from", start});
  REQUIRE(worker.says("is running as"));
  put_minutes(stats, 30, 121);
  CHECK(eventually([&] { return stats.counts() == expected; }));
  CHECK(worker.stop(SIGTERM) == 0);
  CHECK(stats.counts() == expected);
}
