// The programs against a real broker.
#include <csignal>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "app/commands/stats.hpp"

using Catch::Matchers::ContainsSubstring;
using millrace::detail::TemporaryDirectory;
using End = millrace::detail::kafka::Admin::End;
using namespace std::chrono_literals;

TEST_CASE("Four partitions of orders give the same results in run as in replay, through kill -9 and lost state") {
  Cluster cluster;
  const std::string& brokers = cluster.settings.brokers;
  const TemporaryDirectory state;
  const std::string app_id = cluster.name("orders");
  const Lines worker{"orders_per_minute",
                     "run",
                     "--brokers",
                     brokers,
                     "--app-id",
                     app_id,
                     "--state-dir",
                     state.path(),
                     "--create-topics",
                     "--idle-timeout",
                     "never",
                     "-X",
                     "session.timeout.ms=2000",
                     "-X",
                     "transaction.timeout.ms=5000"};
  const auto generate = [&](const std::string& start, const std::string& count) {
    return Lines{"order_generator", "--brokers", brokers,      "--create-topics",
                 "--count",         count,       "--rate",     "100",
                 "--start",         start,       "--disorder", "20s",
                 "--late-share",    "0.01"};
  };
  // The program's topics have fixed names, so this is the one test that may use them.
  REQUIRE(!cluster.admin.describe("orders"));

  std::size_t results = 0;
  for (int hour = 10; hour < 14; ++hour) {
    REQUIRE(run(generate(fmt::format("2026-04-10T{}:00:00Z", hour), "30000")).status == 0);
    Process process(worker);
    Process more(generate(fmt::format("2026-04-10T{}:05:00Z", hour), "200000"));
    REQUIRE(process.says("is running"));
    REQUIRE(eventually([&] { return cluster.values("orders-per-minute").size() > results; }));
    CHECK(process.stop(SIGKILL) == -SIGKILL);
    REQUIRE(more.wait() == 0);
    results = cluster.values("orders-per-minute").size();
    if (hour % 2 == 0) std::filesystem::remove_all(state.path() / app_id);
  }
  REQUIRE(cluster.admin.describe("orders")->partitions == 4);

  const std::string minutes = state.path() / "minutes.jsonl";
  const std::string late = state.path() / "late.jsonl";
  const Outcome replay = run({"orders_per_minute", "replay", "--brokers", brokers, "--output",
                              "orders-per-minute=" + minutes, "--output", "orders-late=" + late});
  CHECK_THAT(replay.err, ContainsSubstring("read 920000,"));
  const Lines expected = sorted(split_lines(read_file(minutes)));
  const Lines expected_late = sorted(split_lines(read_file(late)));
  REQUIRE(expected.size() > 400);
  REQUIRE(expected_late.size() > 5000);

  // Orders of the next day close every window before them.
  REQUIRE(run({"order_generator", "--brokers", brokers, "--count", "100", "--start", "2026-04-11T00:00:10Z"}).status ==
          0);
  Process process(worker);
  REQUIRE(eventually([&] { return cluster.values("orders-per-minute").size() >= expected.size(); }));
  CHECK(process.stop(SIGTERM) == 0);
  CHECK(cluster.values("orders-per-minute") == expected);
  CHECK(cluster.values("orders-late") == expected_late);
}

TEST_CASE("A signal commits what has been read, and a restart goes on from there") {
  Stats stats;
  stats.put("A", 1);
  Process first(stats.worker() + Lines{"--commit-interval", "1m", "--partitions", "1"});
  REQUIRE(first.says("is running as"));
  stats.put("A", 20);
  stats.put("A", 2);
  REQUIRE(eventually([&] { return stats.cluster.admin.offset({stats.sink + "-late", 0}, End::high) > 0; }));
  CHECK(stats.cluster.values(stats.sink + "-late").empty());
  CHECK(first.stop(SIGINT) == 0);
  CHECK_THAT(first.err(), ContainsSubstring("read 3, written 1, late 1"));
  CHECK(stats.cluster.group_offset(stats.app_id, stats.source) == 3);

  Process second(stats.worker());
  REQUIRE(eventually([&] { return stats.counts() == Lines{"A=1"}; }));
  CHECK(second.stop(SIGTERM) == 0);
  CHECK(stats.cluster.values(stats.sink + "-late").size() == 1);
  CHECK_THAT(second.err(), !ContainsSubstring("restored") && ContainsSubstring("read 0,"));
}

TEST_CASE("The last window comes out after idle_timeout, though one partition has never had a record") {
  Stats stats(2);
  stats.put("A", 1);
  stats.put("A", 2);
  const Process worker(stats.worker("1s"));
  REQUIRE(worker.says("is running"));
  REQUIRE(eventually([&] { return stats.counts() == Lines{"A=2"}; }));
  const Cluster::Message result = stats.cluster.read(stats.sink).front();
  CHECK(result.key == "A@1970-01-01T00:00:00.000Z");
  CHECK(result.timestamp == millrace::Time(9ms));

  // The part of the repartition topic that has been read is purged.
  const std::string repartition = fmt::format("{}-{}-repartition", stats.app_id, stats.sink);
  CHECK(eventually([&] { return stats.cluster.admin.offset({repartition, 0}, End::first) > 0; }));
}

TEST_CASE("A file and a topic of one partition give the same results, and a replay leaves the cluster alone") {
  Stats stats;
  std::string file;
  std::vector<Cluster::Message> messages;
  for (int i = 0; i < 500; ++i) {
    messages.push_back({.value = fmt::format(R"({{"k":"{}","t":{},"v":{}}})", i % 3, i - i * 7 % 40, 1.0 / (i + 1))});
    file += *messages.back().value + "\n";
  }
  stats.cluster.produce(stats.source, messages);
  const Lines replay = stats.command("replay") + Lines{"--window", "hopping:30ms/10ms", "--value-field", "v"};
  const Outcome from_topic = run(replay);
  CHECK_THAT(from_topic.err, ContainsSubstring("read 500,") && !ContainsSubstring("late 0"));
  CHECK(sorted(split_lines(from_topic.out)) ==
        sorted(split_lines(run(replay + Lines{"--input", stats.source + "=-"}, file).out)));
  CHECK(stats.cluster.read(stats.sink).empty());
  CHECK(!stats.cluster.admin.describe(fmt::format("{}-{}-changelog", stats.app_id, stats.source)));
  CHECK(!stats.cluster.group_offset(stats.app_id, stats.source));
}

TEST_CASE("A bad record stops a worker at its offset, until it is told to skip") {
  Stats stats;
  stats.put("A", 1);
  stats.cluster.produce(stats.source, {{.value = "not JSON"}});
  stats.put("A", 20);
  const Outcome stopped = run(stats.worker());
  CHECK(stopped.status == 1);
  CHECK_THAT(stopped.err, ContainsSubstring(fmt::format("topic {}, partition 0, offset 1", stats.source)));
  CHECK(stats.cluster.group_offset(stats.app_id, stats.source) == 1);

  const Process skipping(stats.worker() + Lines{"--on-bad-record", "skip"});
  CHECK(eventually([&] { return stats.counts() == Lines{"A=1"}; }));
}

TEST_CASE("A changed window is refused, and the state is kept") {
  Stats stats;
  stats.put("A", 1);
  Process first(stats.worker());
  REQUIRE(eventually([&] { return stats.cluster.group_offset(stats.app_id, stats.source) == 1; }));
  CHECK(first.stop(SIGTERM) == 0);
  CHECK_THAT(run(stats.worker("never", "tumbling:1s")).err,
             ContainsSubstring("holds") && ContainsSubstring("tumbling 10ms"));
  const Process again(stats.worker("1s"));
  CHECK(eventually([&] { return stats.counts() == Lines{"A=1"}; }));
}

TEST_CASE("Missing topics, and internal ones whose clean-up would lose data, are refused") {
  Stats stats;
  const Lines worker = stats.command("run") +
                       Lines{"--state-dir", stats.state.path(), "--idle-timeout", "never", "--window", "tumbling:1s"};
  CHECK_THAT(run(worker).err,
             ContainsSubstring(stats.sink + "-late' does not exist") && ContainsSubstring("--create-topics"));
  SECTION("a changelog that is not compacted") {
    stats.cluster.admin.create({fmt::format("{}-{}-changelog", stats.app_id, stats.source), 1});
    CHECK_THAT(run(stats.worker()).err, ContainsSubstring("Set cleanup.policy=compact"));
  }
  SECTION("a repartition topic with a time limit") {
    stats.cluster.admin.create({fmt::format("{}-{}-repartition", stats.app_id, stats.sink), 1});
    CHECK_THAT(run(stats.worker()).err, ContainsSubstring("Set retention.ms=-1"));
  }
  SECTION("an input of a replay") {
    stats.source = stats.cluster.name("absent");
    CHECK_THAT(run(stats.command("replay") + Lines{"--window", "tumbling:1s"}).err,
               ContainsSubstring("does not exist"));
  }
}

TEST_CASE("Internal topics are created with the partitions and settings given") {
  Stats stats(2);
  const Process worker(stats.worker() + Lines{"--partitions", "3", "--replication", "1", "--topic-config",
                                              "min.insync.replicas=1", "--topic-config", "segment.ms=600000"});
  REQUIRE(worker.says("is running"));
  const std::string repartition = fmt::format("{}-{}-repartition", stats.app_id, stats.sink);
  CHECK(stats.cluster.admin.describe(fmt::format("{}-{}-changelog", stats.app_id, stats.source))->partitions == 2);
  CHECK(stats.cluster.admin.describe(repartition)->partitions == 3);
  CHECK(stats.cluster.admin.describe(repartition + "-changelog")->partitions == 3);
  CHECK(stats.cluster.admin.config(repartition + "-changelog").at("segment.ms") == "600000");
}

TEST_CASE("An unreachable broker is an error that names it") {
  const TemporaryDirectory state;
  const Outcome outcome = run({"orders_per_minute", "run", "--brokers", "127.0.0.1:1", "--state-dir", state.path()});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, ContainsSubstring("cannot reach Kafka at 127.0.0.1:1") && ContainsSubstring("refused"));
}

// CMake runs this before any other test has used the broker, which then has no coordinators yet.
TEST_CASE("A worker starts on a new cluster", "[.first]") {
  Stats stats;
  stats.put("A", 1);
  stats.put("A", 10);
  const Process worker(stats.worker());
  REQUIRE(worker.says("is running"));
  CHECK(eventually([&] { return stats.counts() == Lines{"A=1"}; }));
}
