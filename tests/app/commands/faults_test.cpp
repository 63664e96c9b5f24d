// Tests the failures that stop a worker, their messages, and how to get the worker running again.
#include <csignal>
#include <iterator>
#include <sstream>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <sys/resource.h>

#include "app/commands/stats.hpp"

using Catch::Matchers::ContainsSubstring;
using End = millrace::detail::kafka::Admin::End;

namespace {

// Returns the words of the command that a message advises on its last line.
Lines advised(const std::string& message) {
  std::istringstream line(split_lines(message).back());
  Lines words{std::istream_iterator<std::string>(line), {}};
  words.front() = std::filesystem::path(words.front()).filename();
  return words;
}

struct Frail : Stats {
  [[nodiscard]] Lines frail() const {
    return {"frail_program",
            "run",
            "--brokers",
            cluster.settings.brokers,
            "--source",
            source,
            "--sink",
            sink,
            "--app-id",
            app_id,
            "--state-dir",
            state.path(),
            "--create-topics",
            "--callback-timeout",
            "2s",
            "-X",
            "session.timeout.ms=2000",
            "-X",
            "transaction.timeout.ms=3000"};
  }
};

}  // namespace

TEST_CASE("A record that stops a worker is named, with a skip command that gets it past that record alone") {
  const auto [word, status, cause] = GENERATE(table<std::string, int, std::string>({
      {"throw", 1, "in 'map', threw: as asked"},
      {"huge", 1, "max.message.bytes"},
      {"crash", -SIGSEGV, "fatal signal SIGSEGV in 'map'"},
      {"hang", 1, "--callback-timeout, 2s, in 'map'"},
      {"later-throw", 1, "in 'aggregate later', threw: as asked"},
  }));
  CAPTURE(word);
  Frail app;
  app.cluster.produce(app.source, {{.value = "before"}, {.value = word}, {.value = "after"}});
  const Outcome stopped = run(app.frail());
  // A sanitizer handles a fatal signal itself, and exits with another status.
  CHECK((stopped.status == status || (status < 0 && stopped.status != 0)));
  CHECK_THAT(stopped.err, ContainsSubstring(cause));
  CHECK_THAT(stopped.err, ContainsSubstring(fmt::format("topic {}, partition 0, offset 1", app.source)));

  Outcome skipped;
  REQUIRE(
      eventually([&] { return (skipped = run(advised(stopped.err))).err.find("live worker") == std::string::npos; }));
  CAPTURE(skipped.err);
  REQUIRE(skipped.status == 0);
  Process worker(app.frail());
  REQUIRE(worker.says("passing over the record"));
  const Lines expected = word == "later-throw" ? Lines{"after", "before", word} : Lines{"after", "before"};
  CHECK(eventually([&] { return app.cluster.values(app.sink) == expected; }));
  CHECK(worker.stop(SIGTERM) == 0);
}

TEST_CASE("Slow records are committed a few at a time, rather than outlast every transaction") {
  Frail app;
  app.cluster.produce(app.source, std::vector(250, Cluster::Message{.value = "slow"}));
  const Process worker(app.frail());
  CHECK(eventually([&] { return app.cluster.values(app.sink).size() == 250; }));
}

TEST_CASE("Offsets lost to retention stop a worker, and skip moves it past them with its state") {
  Stats stats;
  stats.put("A", 1);
  Process first(stats.worker());
  REQUIRE(eventually([&] { return stats.cluster.group_offset(stats.app_id, stats.source) == 1; }));
  CHECK_THAT(run(stats.tool("skip") + Lines{"--lost"}).err, ContainsSubstring("has a live worker"));
  CHECK(first.stop(SIGTERM) == 0);
  for (const int time : {2, 3, 4, 20}) stats.put("A", time);
  stats.cluster.admin.purge({{{stats.source, 0}, 3}});
  REQUIRE(eventually([&] { return stats.cluster.admin.offset({stats.source, 0}, End::first) == 3; }));

  CHECK_THAT(run(stats.tool("check")).err, ContainsSubstring("removed offsets 1 to 2"));
  const Outcome stopped = run(stats.worker());
  CHECK(stopped.status == 1);
  CHECK_THAT(run(advised(stopped.err)).out, ContainsSubstring("moved past offsets 1 to 2"));
  // The window that has lost two records is partial.
  const bool allows_partial = GENERATE(true, false);
  stats.put("A", 30);
  const Process second(stats.worker() + (allows_partial ? Lines{"--allow-partial"} : Lines()));
  CHECK(eventually([&] { return sorted(stats.counts()) == (allows_partial ? Lines{"A=1", "A=2"} : Lines{"A=1"}); }));
  CHECK((second.err().find("withheld partial window") == std::string::npos) == allows_partial);
}

TEST_CASE("The skip command that an error prints shows no secret") {
  Stats stats;
  stats.cluster.produce(stats.source, {{.value = "not JSON"}});
  const Outcome stopped = run(stats.worker() + Lines{"-X", "security.protocol=plaintext", "-X",
                                                     "sasl.password=swordfish", "--kafka=ssl.key.password=swordfish"});
  CHECK_THAT(stopped.err, ContainsSubstring("sasl.password=...") && !ContainsSubstring("swordfish"));
  CHECK_THAT(run(stats.tool("skip") + Lines{"--record", stats.source + ":0:7"}).err,
             ContainsSubstring("no such record"));
  CHECK(run(stats.tool("skip") + Lines{"--record", stats.source + ":0"}).status == 2);
}

TEST_CASE("A disk that takes no more stops a worker, and nothing is lost") {
  Stats stats;
  std::vector<Cluster::Message> events;
  events.reserve(60'000);
  for (std::uint64_t key = 0; key < 60'000; ++key) {
    events.push_back({.value = fmt::format(R"({{"k":"{}","t":1}})", key * 0x9e3779b97f4a7c15)});
  }
  stats.cluster.produce(stats.source, events);
  {
    Process cramped(stats.worker() + Lines{"--memory", "32MiB"});
    REQUIRE(cramped.says("created topic"));
    const rlimit quota{100'000, 100'000};
    REQUIRE(::prlimit(cramped.pid(), RLIMIT_FSIZE, &quota, nullptr) == 0);
    // RocksDB hits the failure in a background thread, and reports it at the next write.
    REQUIRE(eventually([&] { return stats.put("more", 1), cramped.err().find("error:") != std::string::npos; }));
    CHECK(cramped.wait() == 1);
    CHECK_THAT(cramped.err(), ContainsSubstring("cannot be used") && ContainsSubstring("Nothing is lost"));
  }
  stats.put("last", 20);
  const Process roomy(stats.worker());
  CHECK(eventually([&] { return stats.counts().size() == 60'001; }));
}

TEST_CASE("A corrupt state directory is rebuilt, and a second process on one directory is refused") {
  Stats stats;
  stats.put("A", 1);
  stats.put("A", 2);
  Process first(stats.worker());
  REQUIRE(eventually([&] { return stats.cluster.group_offset(stats.app_id, stats.source) == 2; }));
  CHECK_THAT(run(stats.worker()).err, ContainsSubstring("in use by another process"));
  CHECK(first.stop(SIGTERM) == 0);

  const std::string victim = GENERATE("CURRENT", ".sst");
  for (const auto& file : std::filesystem::recursive_directory_iterator(stats.state.path())) {
    if (!file.path().string().ends_with(victim)) continue;
    std::string bytes = read_file(file.path());
    write_file(file.path(), bytes.replace(0, 12, "not RocksDB!"));
  }
  stats.put("A", 20);
  const Process second(stats.worker());
  CHECK(eventually([&] { return stats.counts() == Lines{"A=2"}; }));
  CHECK_THAT(second.err(), ContainsSubstring("rebuilding task") && ContainsSubstring("corrupt"));
}

TEST_CASE("A worker raises its soft limit of open files, and names a hard limit that is too low", "[slow]") {
  Stats stats(100);
  const auto limited = [&](const std::string& limit) {
    Lines worker = stats.worker();
    worker.front() = program_path(worker.front());
    return Lines{"/bin/sh", "-c", "ulimit " + limit + R"( && exec "$0" "$@")"} + worker;
  };
  const Outcome cramped = run(limited("-n 150"));
  CHECK(cramped.status == 1);
  CHECK_THAT(cramped.err, ContainsSubstring("its limit of open files is 150") && !ContainsSubstring("corrupt"));
  const std::string limit = GENERATE("-Sn 150", "-n 1024");
  const Process worker(limited(limit));
  CHECK(worker.says("is running as worker"));
}

TEST_CASE("A worker restarts, with or without its disk, though its changelog keeps no tombstones", "[slow]") {
  Stats stats;
  const Lines command = stats.worker() + Lines{"--topic-config", "delete.retention.ms=0"};
  for (int time = 1; time <= 3; ++time) {
    if (time == 3) std::filesystem::remove_all(stats.state.path() / stats.app_id);
    stats.put("A", time);
    Process worker(command);
    REQUIRE(eventually([&] { return stats.cluster.group_offset(stats.app_id, stats.source) == time; }));
    CHECK(worker.stop(SIGTERM) == 0);
    CHECK_THAT(worker.err(), !ContainsSubstring("rebuilding"));
  }
  stats.put("A", 20);
  const Process worker(command);
  CHECK(eventually([&] { return stats.counts() == Lines{"A=3"}; }));
}

TEST_CASE("No command goes on from a changelog that was emptied, but for reset", "[slow]") {
  Stats stats;
  stats.put("A", 1);
  stats.put("A", 2);
  Process first(stats.worker());
  REQUIRE(eventually([&] { return stats.cluster.group_offset(stats.app_id, stats.source) == 2; }));
  CHECK(first.stop(SIGTERM) == 0);
  const std::string changelog = fmt::format("{}-{}-changelog", stats.app_id, stats.source);
  stats.cluster.admin.remove({changelog});
  stats.cluster.admin.create({changelog, 1, {}, {{"cleanup.policy", "compact"}}});

  stats.put("A", 20);
  for (const Lines& command :
       {stats.worker(), stats.tool("check"), stats.tool("skip") + Lines{"--record", stats.source + ":0:2"}}) {
    const Outcome refused = run(command);
    CHECK(refused.status == 1);
    CHECK_THAT(refused.err, ContainsSubstring("has lost") && !ContainsSubstring("rebuilding"));
  }
  REQUIRE(run(stats.tool("reset") + Lines{"--yes"}).status == 0);
  const Process second(stats.worker());
  CHECK(eventually([&] { return stats.counts() == Lines{"A=2"}; }));
}

TEST_CASE("A mistake in a topology that is built before mr::main is reported like any other") {
  const Outcome outcome = run({"frail_program"});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, ContainsSubstring("a window's size") && !ContainsSubstring("terminate"));
}
