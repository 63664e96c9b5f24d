// Replays of a range of time, and backfills, against a real broker.
#include <algorithm>
#include <csignal>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include <millrace/codec/text/text_rules.hpp>

#include "support/cluster.hpp"
#include "support/process.hpp"

using Catch::Matchers::ContainsSubstring;
using millrace::Time;
using End = millrace::detail::kafka::Admin::End;
using namespace std::chrono_literals;

namespace {

constexpr Time midnight{std::chrono::sys_days(std::chrono::year(2026) / 4 / 10)};
const Lines noon_to_two{"--from", "2026-04-10T12:00:00Z", "--to", "2026-04-10T14:00:00Z"};

// A day of events. Two partitions each have an event every 10 s, and a third partition begins in the evening.
struct Day {
  static constexpr int per_hour = 360;

  Day() {
    std::vector<Cluster::Message> messages;
    for (int n = 0; n < 24 * per_hour; ++n) {
      for (int partition = 0; partition < (n < 20 * per_hour ? 2 : 3); ++partition) {
        const Time stamp = midnight + n * 10s;
        const Time time = stamp - (n % 50 == 0 ? 25min : 0min);
        messages.push_back({.value = fmt::format(R"({{"k":"{}","t":"{}"}})", n / 7 % 5, millrace::to_string(time)),
                            .timestamp = stamp,
                            .partition = partition});
      }
    }
    cluster.produce(source, messages);
  }

  [[nodiscard]] Lines command(const std::string& verb, const std::string& window = "tumbling:10m") const {
    return {"window_stats", verb,   "--brokers",   cluster.settings.brokers,
            "--source",     source, "--sink",      sink,
            "--app-id",     app_id, "--key-field", "k",
            "--time-field", "t",    "--max-delay", "5s",
            "--window",     window};
  }

  void remove_before(std::int32_t partition, std::int64_t offset) {
    cluster.admin.purge({{{source, partition}, offset}});
    REQUIRE(eventually([&] { return cluster.admin.offset({source, partition}, End::first) == offset; }));
  }

  // The values that a replay printed for a topic.
  static Lines values(const Outcome& replay, const std::string& topic) {
    Lines lines;
    for (const std::string& line : split_lines(replay.out)) {
      const auto record = millrace::Json::parse(line);
      if (record["topic"].text() == topic) lines.push_back(record["value"].dump());
    }
    return sorted(lines);
  }

  Cluster cluster;
  std::string source = cluster.create("events", 3);
  std::string sink = cluster.name("stats");
  std::string app_id = cluster.name("app");
};

Time member_time(const std::string& value, const char* member) {
  return millrace::TextRules().time(millrace::Json::parse(value)[member]);
}

}  // namespace

TEST_CASE("A replay of two hours gives that slice of the day's results, and reads little more than that") {
  const Day day;
  for (const std::string window : {"tumbling:10m", "hopping:25m/10m", "session:2m"}) {
    CAPTURE(window);
    const Outcome full = run(day.command("replay", window));
    const Outcome part = run(day.command("replay", window) + noon_to_two);
    REQUIRE(part.status == 0);

    Lines results = Day::values(full, day.sink);
    const bool sessions = window.starts_with("session");
    std::erase_if(results, [&](const std::string& result) {
      return member_time(result, "start") - (sessions ? 2min : 0min) < midnight + 12h ||
             member_time(result, "end") + (sessions ? 1ms : 0ms) > midnight + 14h;
    });
    CHECK(results.size() >= 50);
    CHECK(Day::values(part, day.sink) == results);

    Lines late = Day::values(full, day.sink + "-late");
    std::erase_if(late, [](const std::string& record) {
      return member_time(record, "time") < midnight + 12h || member_time(record, "time") >= midnight + 14h;
    });
    CHECK(!late.empty());
    CHECK(Day::values(part, day.sink + "-late") == late);

    // The replay may also read one hour before the range, under two hours after it, and one more batch on each
    // partition.
    CHECK_THAT(full.err, ContainsSubstring("read 18720,"));
    CHECK(std::stoi(part.err.substr(part.err.find("read ") + 5)) < 2 * 5 * Day::per_hour + 3 * 512);
  }
}

TEST_CASE("A replay refuses a range whose input retention has removed, unless told to go on") {
  Day day;
  const Lines replay = day.command("replay");
  const Lines whole = Day::values(run(replay + noon_to_two), day.sink);

  day.remove_before(1, 11 * Day::per_hour - 1);
  const Outcome spared = run(replay + noon_to_two);
  CHECK(Day::values(spared, day.sink) == whole);
  CHECK_THAT(spared.err, !ContainsSubstring("retention"));

  day.remove_before(1, 13L * Day::per_hour);
  const Outcome refused = run(replay + noon_to_two);
  CHECK(refused.status == 1);
  CHECK(refused.out.empty());
  CHECK_THAT(refused.err, ContainsSubstring("partition 1, which now begins at 2026-04-10T13:00:00.000Z") &&
                              ContainsSubstring("from 2026-04-10T11:00:00.000Z") &&
                              ContainsSubstring("--allow-partial"));

  const Outcome partial = run(replay + noon_to_two + Lines{"--allow-partial"});
  CHECK(partial.status == 0);
  CHECK_THAT(partial.err, ContainsSubstring("may lack records"));
  CHECK(Day::values(partial, day.sink).size() == whole.size());
  CHECK(Day::values(partial, day.sink) != whole);

  const Outcome what_is_left = run(replay);
  CHECK(what_is_left.status == 0);
  CHECK_THAT(what_is_left.err, ContainsSubstring("may lack records"));
  const std::string target = day.cluster.create("backfill", 1);
  CHECK(run(replay + Lines{"--output", day.sink + "=kafka:" + target}).status == 1);
  CHECK(day.cluster.values(target).empty());

  day.remove_before(2, 4L * Day::per_hour);
  CHECK_THAT(run(replay + Lines{"--from", "2026-04-10T22:00:00Z"}).err,
             ContainsSubstring("partition 2, which has no dated record left"));
}

TEST_CASE("A backfill publishes what the live application did, and leaves that application alone") {
  Day day;
  const millrace::detail::TemporaryDirectory state;
  Process worker(day.command("run") +
                 Lines{"--state-dir", state.path(), "--create-topics", "--partitions", "3", "--idle-timeout", "never"});
  REQUIRE(worker.says("is running"));
  REQUIRE(eventually([&] { return day.cluster.values(day.sink).size() >= 23UL * 6 * 5; }));
  REQUIRE(eventually([&] { return day.cluster.group_offset(day.app_id, day.source) == 24 * Day::per_hour; }));

  const std::string target = day.cluster.create("backfill", 3);
  const Outcome backfill = run(day.command("replay") + noon_to_two + Lines{"--output", day.sink + "=kafka:" + target});
  REQUIRE(backfill.status == 0);
  CHECK(Day::values(backfill, day.sink).empty());
  CHECK(worker.stop(SIGTERM) == 0);
  CHECK_THAT(worker.err(), ContainsSubstring("read 18720,"));
  CHECK(day.cluster.group_offset(day.app_id, day.source) == 24 * Day::per_hour);

  const auto spelled = [&](const std::string& topic) {
    Lines lines;
    for (const Cluster::Message& message : day.cluster.read(topic)) {
      if (message.timestamp < midnight + 12h || message.timestamp >= midnight + 14h) continue;
      lines.push_back(fmt::format("{} {} {} {}", message.partition, *message.key,
                                  millrace::to_string(*message.timestamp), *message.value));
    }
    return sorted(lines);
  };
  CHECK(day.cluster.values(target).size() == 2UL * 6 * 5);
  CHECK(spelled(target) == spelled(day.sink));
}

TEST_CASE("A backfill is refused a topic that is missing or that the program reads, and warns of short retention") {
  Day day;
  const auto backfill = [&](const std::string& target) {
    return run(day.command("replay") + noon_to_two + Lines{"--output", day.sink + "=kafka:" + target});
  };
  CHECK_THAT(backfill(day.cluster.name("absent")).err, ContainsSubstring("does not exist; create it first"));
  for (const std::string& own : {day.source, day.app_id + "-" + day.source + "-changelog"}) {
    const Outcome refused = backfill(own);
    CHECK(refused.status == 2);
    CHECK_THAT(refused.err, ContainsSubstring("which this program reads"));
  }
  CHECK_THAT(backfill(day.cluster.create("brief", 1, {{"retention.ms", "1000"}})).err,
             ContainsSubstring("Kafka may delete it at once"));

  const Outcome failed = backfill(day.cluster.create("narrow", 1, {{"max.message.bytes", "20"}}));
  CHECK(failed.status == 1);
  CHECK_THAT(failed.err, ContainsSubstring("the backfill is incomplete") && ContainsSubstring("max.message.bytes"));
}

TEST_CASE("A backfill sets aside a record that is too large for its target") {
  Cluster cluster;
  const std::string target = cluster.create("target", 1);
  const Outcome outcome =
      run({"frail_program", "replay", "--brokers", cluster.settings.brokers, "--source", "in", "--sink", "out",
           "--input", "in=records:-", "--output", "out=kafka:" + target, "--on-bad-record", "dead-letter"},
          R"({"key":"k","time":1,"value":"huge"})"
          "\n"
          R"({"key":"k","time":2,"value":"fine"})");
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, ContainsSubstring("max.message.bytes"));
  CHECK(std::ranges::count(cluster.values(target), "fine") == 1);
}
