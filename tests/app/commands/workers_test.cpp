// Tests several workers together, and the commands that manage them.
#include <algorithm>
#include <csignal>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/connectors/kafka/client/client.hpp>

#include "app/commands/stats.hpp"

using Catch::Matchers::ContainsSubstring;
using millrace::detail::TemporaryDirectory;
using namespace std::chrono_literals;

namespace {

Lines elsewhere(Lines worker, const TemporaryDirectory& state) {
  *(std::ranges::find(worker, "--state-dir") + 1) = state.path();
  return worker;
}

std::size_t count_in(const std::string& text, const std::string& part) {
  return std::ranges::count_if(split_lines(text),
                               [&](const std::string& line) { return line.find(part) != std::string::npos; });
}

void put_at(Stats& stats, const std::string& key, std::int64_t time, millrace::Time stamp) {
  stats.cluster.produce(stats.source,
                        {{.value = fmt::format(R"({{"k":"{}","t":{}}})", key, time), .timestamp = stamp}});
}

const millrace::Time noon{std::chrono::sys_days(std::chrono::year(2026) / 4 / 10) + 12h};

}  // namespace

TEST_CASE("Workers and threads share the tasks, and SIGTERM hands them over without waiting for a session") {
  Stats stats(4);
  const Lines worker = stats.worker() + Lines{"-X", "session.timeout.ms=120000"};
  Process first(worker);
  REQUIRE(first.says("is running as"));
  for (std::int32_t partition = 0; partition < 4; ++partition) stats.put("A", 1, partition);

  const TemporaryDirectory state;
  Process second(elsewhere(worker, state) + Lines{"--threads", "3"});
  REQUIRE(eventually([&] { return count_in(first.err(), "is handed over") >= 6; }));
  CHECK(stats.cluster.admin.members(stats.app_id).size() == 8);  // Each thread has a member for each stage.
  for (std::int32_t partition = 0; partition < 4; ++partition) stats.put("A", 2, partition);
  CHECK(second.stop(SIGTERM) == 0);
  for (std::int32_t partition = 0; partition < 4; ++partition) stats.put("A", 20, partition);
  CHECK(eventually([&] { return stats.counts() == Lines{"A=8"}; }));
}

TEST_CASE("With an instance id, a worker's tasks wait for it, even if it comes back on an empty disk") {
  Stats stats(2);
  const Process other(stats.worker());
  REQUIRE(other.says("is running as"));
  const Lines named = stats.worker() + Lines{"--instance-id", "pod-0"};
  {
    const TemporaryDirectory state;
    Process first(elsewhere(named, state));
    REQUIRE(eventually(
        [&] { return count_in(first.err(), "info task") == 2 && count_in(other.err(), "is handed over") == 2; }));
    CHECK(first.stop(SIGTERM) == 0);
  }
  for (const int time : {1, 20}) {
    for (std::int32_t partition = 0; partition < 2; ++partition) stats.put("A", time, partition);
  }
  CHECK(stats.cluster.admin.members(stats.app_id).size() == 4);
  const TemporaryDirectory state;
  const Process second(elsewhere(named, state));
  CHECK(eventually([&] { return stats.counts() == Lines{"A=2"}; }));
  CHECK(count_in(other.err(), "is handed over") == 2);
}

TEST_CASE("A standby catches up before it joins, and takes over with next to no restore") {
  Stats stats;
  std::vector<Cluster::Message> events;
  events.reserve(5000);
  for (int key = 0; key < 5000; ++key) events.push_back({.value = fmt::format(R"({{"k":"{}","t":1}})", key)});
  stats.cluster.produce(stats.source, events);
  Process first(stats.worker() + Lines{"-X", "session.timeout.ms=2000", "-X", "transaction.timeout.ms=3000"});
  const std::string changelog = fmt::format("{}-{}-repartition-changelog", stats.app_id, stats.sink);
  REQUIRE(first.says("is running as"));
  REQUIRE(eventually([&] { return stats.cluster.read(changelog).size() > 5000; }));

  const TemporaryDirectory state;
  const Process second(elsewhere(stats.worker(), state) + Lines{"--standby"});
  REQUIRE(second.says("is running as"));
  CHECK(second.err().find("the standby has caught up") < second.err().find("is running"));
  first.stop(SIGKILL);
  stats.put("last", 20);
  REQUIRE(eventually([&] { return stats.counts().size() == 5000; }));
  for (const std::string& line : split_lines(second.err())) {
    const std::size_t at = line.find("restored ");
    if (at != std::string::npos) CHECK(std::stoi(line.substr(at + 9)) < 50);
  }
}

TEST_CASE("A new application starts where it is told, and one that has state ignores that") {
  Stats stats;
  for (int index = 0; index < 4; ++index) put_at(stats, "A", index, noon + index * 1h);
  Stats old;
  old.source = stats.source;

  const auto [start, count] = GENERATE(table<std::string, std::string>(
      {{"earliest", "A=6"}, {"latest", "A=2"}, {"2026-04-10T13:30:00Z", "A=4"}, {"group:", "A=3"}}));
  CAPTURE(start);
  if (start == "group:") {
    // Run, stop and reset another application, to get a group whose offset is 3.
    Process once(old.worker());
    REQUIRE(once.says("is running as"));
    REQUIRE(once.stop(SIGTERM) == 0);
    REQUIRE(run(old.tool("reset") + Lines{"--to", "2026-04-10T15:00:00Z", "--yes"}).status == 0);
  }
  // The count of a partial window shows where the start was.
  const Lines worker =
      stats.worker() + Lines{"--allow-partial", "--start-from", start == "group:" ? start + old.app_id : start};
  Process first(worker);
  REQUIRE(first.says("is running as"));
  stats.put("A", 5);
  REQUIRE(eventually([&] { return stats.cluster.group_offset(stats.app_id, stats.source) == 5; }));
  CHECK(first.stop(SIGTERM) == 0);
  stats.put("A", 6);
  stats.put("A", 20);
  const Process second(worker);
  CHECK(eventually([&, expected = count] { return stats.counts() == Lines{expected}; }));
}

TEST_CASE("A group or internal topics of another engine's are refused before anything is changed") {
  namespace kafka = millrace::detail::kafka;
  Stats stats;
  const std::string changelog = fmt::format("{}-{}-changelog", stats.app_id, stats.source);
  SECTION("a group with members, and then with offsets alone") {
    {
      const kafka::Client consumer(RD_KAFKA_CONSUMER, stats.cluster.settings, {{"group.id", stats.app_id}}, {});
      const kafka::PartitionList list(rd_kafka_topic_partition_list_new(1));
      rd_kafka_topic_partition_list_add(list.get(), stats.source.c_str(), 0)->offset = 0;
      REQUIRE(eventually([&] { return rd_kafka_commit(consumer.get(), list.get(), 0) == RD_KAFKA_RESP_ERR_NO_ERROR; }));
      rd_kafka_subscribe(consumer.get(), list.get());
      REQUIRE(eventually([&] { return !stats.cluster.admin.members(stats.app_id).empty(); }));
      CHECK_THAT(run(stats.worker()).err, ContainsSubstring("is another program's: client"));
      rd_kafka_consumer_close(consumer.get());
    }
    CHECK_THAT(run(stats.worker()).err, ContainsSubstring("has offsets") && ContainsSubstring("--start-from group:"));
    CHECK(run(stats.tool("reset") + Lines{"--yes"}).status == 1);
    CHECK(!stats.cluster.admin.describe(changelog));
  }
  SECTION("a repartition topic") {
    const std::string topic = fmt::format("{}-{}-repartition", stats.app_id, stats.sink);
    stats.cluster.admin.create({topic, 1, {}, {{"retention.ms", "-1"}}});
    stats.cluster.produce(topic, {{.key = "theirs", .value = "theirs"}});
    CHECK_THAT(run(stats.worker()).err, ContainsSubstring("another engine's"));
  }
  SECTION("a changelog") {
    stats.cluster.admin.create({changelog, 1, {}, {{"cleanup.policy", "compact"}}});
    stats.cluster.produce(changelog, {{.key = "theirs", .value = "theirs"}});
    CHECK_THAT(run(stats.worker()).err, ContainsSubstring("another engine"));
  }
}

TEST_CASE("A changelog whose name two applications arrive at is refused to the second") {
  Stats first;
  Stats second;
  second.source = first.cluster.create("other", 1);
  first.source = first.cluster.create("eu-other", 1);
  second.app_id = first.app_id + "-eu";
  second.cluster.admin.create({second.sink + "-late", 1});
  first.put("A", 1);
  Process worker(first.worker());
  REQUIRE(eventually([&] { return first.cluster.group_offset(first.app_id, first.source) == 1; }));
  CHECK(worker.stop(SIGTERM) == 0);
  for (const Lines& command : {second.worker(), second.tool("reset") + Lines{"--yes"}}) {
    CHECK_THAT(run(command).err, ContainsSubstring("is the changelog of another application"));
  }
}

TEST_CASE("A store cannot be moved to another source, until a reset deletes the old one's state") {
  Cluster cluster;
  const millrace::detail::TemporaryDirectory state;
  const std::string app = cluster.name("app");
  const std::string old_source = cluster.create("old", 1);
  const std::string new_source = cluster.create("new", 1);
  const auto command = [&](const std::string& verb, const std::string& source) {
    return Lines{
        "yardstick", verb,   "--brokers", cluster.settings.brokers, "--app-id",       app, "--state-dir", state.path(),
        "--source",  source, "--sink",    cluster.name("totals"),   "--create-topics"};
  };
  Process worker(command("run", old_source));
  REQUIRE(eventually([&] { return cluster.group_offset(app, old_source).has_value(); }));
  CHECK(worker.stop(SIGTERM) == 0);
  CHECK_THAT(run(command("check", new_source)).err, ContainsSubstring("is now fed by '" + new_source));
  CHECK(run(command("reset", new_source) + Lines{"--yes"}).status == 0);
  CHECK(!cluster.admin.describe(fmt::format("{}-{}-changelog", app, old_source)));
  CHECK(run(command("check", new_source)).status == 0);
}

TEST_CASE("check says what a program would meet, without joining") {
  Stats stats;
  CHECK_THAT(run(stats.tool("check")).out, ContainsSubstring("would be created") && ContainsSubstring("is new"));
  stats.put("A", 1);
  const Process worker(stats.worker());
  REQUIRE(eventually([&] { return stats.cluster.group_offset(stats.app_id, stats.source) == 1; }));
  CHECK_THAT(run(stats.tool("check") + Lines{"--allowed-lateness", "1h"}).out, ContainsSubstring("keeps its state"));
  const Outcome changed = run(stats.tool("check", "tumbling:1s"));
  CHECK(changed.status == 1);
  CHECK_THAT(changed.err, ContainsSubstring("tumbling 10ms") && ContainsSubstring("state export"));
  CHECK_THAT(run(stats.tool("check") + Lines{"--partitions", "7"}).err, ContainsSubstring("--partitions is 7"));
  CHECK_THAT(worker.err(), !ContainsSubstring("is handed over"));
}

TEST_CASE("reset refuses while a worker is alive, does nothing without --yes, and rewinds") {
  Stats stats;
  for (int index = 0; index < 3; ++index) put_at(stats, "A", index, noon + index * 1h);
  put_at(stats, "A", 5000, noon + 3h);
  Process first(stats.worker() + Lines{"--topic-config", "segment.ms=600000", "--partitions", "3"});
  REQUIRE(eventually([&] { return stats.counts() == Lines{"A=3"}; }));
  CHECK_THAT(run(stats.tool("reset") + Lines{"--yes"}).err, ContainsSubstring("has a live worker"));
  CHECK(first.stop(SIGTERM) == 0);

  const Lines reset = stats.tool("reset", "tumbling:1s") + Lines{"--to", "2026-04-10T13:00:00Z"};
  CHECK_THAT(run(reset).out, ContainsSubstring("to offset 1") && ContainsSubstring("nothing has changed"));
  const std::string config = stats.state.path() / "all.toml";
  write_file(config, "yes = true\nto = \"2026-04-10T13:00:00Z\"\n");
  CHECK_THAT(run(stats.tool("reset") + Lines{"--config", config}).out,
             ContainsSubstring("to offset 0") && ContainsSubstring("nothing has changed"));
  CHECK_THAT(run(stats.tool("reset") + Lines{"--to", "2999-01-01", "--yes"}).err, ContainsSubstring("in the future"));
  Stats other;
  other.source = stats.source;
  other.cluster.admin.create({other.sink + "-late", 1});
  CHECK_THAT(run(other.tool("reset") + Lines{"--yes"}).err, ContainsSubstring("there is no application"));
  CHECK_THAT(run(other.tool("skip") + Lines{"--lost"}).err, ContainsSubstring("there is no application"));
  other.app_id = stats.app_id;
  CHECK_THAT(run(other.tool("reset") + Lines{"--yes"}).err, ContainsSubstring("none of the stores"));
  CHECK_THAT(run(other.tool("check")).out, ContainsSubstring("none of the stores"));
  CHECK(stats.cluster.group_offset(stats.app_id, stats.source) == 4);
  const Outcome done = run(reset + Lines{"--yes"});
  CAPTURE(done.err);
  REQUIRE(done.status == 0);
  CHECK(stats.cluster.group_offset(stats.app_id, stats.source) == 1);
  CHECK(stats.cluster.admin.config(fmt::format("{}-{}-changelog", stats.app_id, stats.source))["segment.ms"] ==
        "600000");

  CHECK(stats.cluster.admin.describe(fmt::format("{}-{}-repartition", stats.app_id, stats.sink))->partitions == 3);

  // The state directory is now stale, and the new worker has a different window.
  const Process second(stats.worker("never", "tumbling:1s") + Lines{"--allow-partial", "--start-from", "latest"});
  CHECK(eventually([&] { return sorted(stats.counts()) == Lines{"A=2", "A=3"}; }));
  CHECK_THAT(second.err(), ContainsSubstring("created anew"));
}
