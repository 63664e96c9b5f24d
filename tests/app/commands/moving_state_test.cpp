// State export and import against a real broker.
#include <csignal>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "support/cluster.hpp"
#include "support/process.hpp"

using Catch::Matchers::ContainsSubstring;

namespace {

// Runs window_stats on one pair of topics, under any --app-id.
struct Applications {
  [[nodiscard]] Lines command(const Lines& verb, const std::string& app) const {
    Lines all = Lines{"window_stats"} + verb + Lines{"--brokers",     cluster.settings.brokers,
                                                     "--source",      source,
                                                     "--sink",        sink,
                                                     "--app-id",      cluster.name(app),
                                                     "--key-field",   "k",
                                                     "--time-field",  "t",
                                                     "--value-field", "v",
                                                     "--max-delay",   "20ms",
                                                     "--window",      window};
    if (verb.front() == "replay") return all;
    return all + Lines{"--state-dir", folder.path(), "--create-topics", "--idle-timeout", "never"};
  }

  void produce(int from, int to) const {
    std::vector<Cluster::Message> messages;
    for (int n = from; n < to; ++n) {
      const int time = n - (n % 97 == 0 ? 700 : n % 13);
      messages.push_back({.value = fmt::format(R"({{"k":"{}","t":{},"v":{}.{}}})", n / 3 % 211, time, n % 50, n % 4),
                          .partition = n % 2});
    }
    cluster.produce(source, messages);
  }

  void close_all_windows() const {
    for (const int partition : {0, 1})
      cluster.produce(source, {{.value = R"({"k":"z","t":"1970-01-02T03:46:39.999Z"})", .partition = partition}});
  }

  std::string window = "tumbling:1s";
  Cluster cluster;
  millrace::detail::TemporaryDirectory folder;
  std::string source = cluster.create("events", 2);
  std::string sink = cluster.name("stats");
  std::string file = folder.path() / "state.jsonl";
};

}  // namespace

TEST_CASE("State that is exported in mid-stream and imported to more tasks gives the results of an unbroken replay") {
  Applications apps;
  apps.window = GENERATE("hopping:5s/1s", "session:635ms");
  CAPTURE(apps.window);
  Cluster& cluster = apps.cluster;
  apps.produce(0, 30'000);
  // The worker may be stopped before it has read anything.
  for (int tries = 0; tries < 5 && split_lines(run(apps.command({"state", "export"}, "old")).out).size() <= 200;
       ++tries) {
    Process old(apps.command({"run", "--partitions", "3", "--commit-interval", "1m"}, "old"));
    REQUIRE(old.says("is running"));
    const Outcome too_soon = run(apps.command({"state", "export"}, "old"));
    CHECK(too_soon.status == 1);
    CHECK_THAT(too_soon.err, ContainsSubstring("has a live worker"));
    REQUIRE(old.stop(SIGTERM) == 0);
  }
  apps.produce(30'000, 60'000);

  const Outcome exported = run(apps.command({"state", "export", "--state-file", apps.file}, "old"));
  REQUIRE(exported.status == 0);
  CHECK(split_lines(read_file(apps.file)).size() > 200);
  CHECK(run(apps.command({"state", "export"}, "old")).out == read_file(apps.file));
  const Lines import_command = apps.command({"state", "import", "--partitions", "5"}, "new");
  REQUIRE(run(import_command, read_file(apps.file)).status == 0);
  CHECK(cluster.admin.describe(cluster.name("new") + "-" + apps.sink + "-repartition")->partitions == 5);
  CHECK_THAT(run(import_command, read_file(apps.file)).err, ContainsSubstring("has state already"));

  const std::string results = apps.folder.path() / "results.jsonl";
  const std::string late = apps.folder.path() / "late.jsonl";
  REQUIRE(run(apps.command({"replay", "--output", apps.sink + "=" + results, "--output", apps.sink + "-late=" + late},
                           "any"))
              .status == 0);
  const Lines expected = sorted(split_lines(read_file(results)));
  apps.close_all_windows();
  Process moved(apps.command({"run"}, "new"));
  REQUIRE(eventually([&] { return cluster.values(apps.sink).size() >= expected.size(); }));
  CHECK(moved.stop(SIGTERM) == 0);
  CHECK(cluster.values(apps.sink) == expected);
  CHECK(cluster.values(apps.sink + "-late") == sorted(split_lines(read_file(late))));
}

TEST_CASE("A state file that is written by hand is taken whole or not at all") {
  Applications apps;
  apps.cluster.produce(apps.source, {{.value = R"({"k":"a","t":1,"v":100})"}, {.value = R"({"k":"a","t":2,"v":4})"}});
  const std::string start = fmt::format(
      "{}\n"
      R"({{"kind":"source","topic":"{}","partition":0,"offset":1}})"
      "\n\n",
      R"({"kind":"header","version":1})", apps.source);
  const auto window = [&](int end) {
    return fmt::format(R"({{"kind":"window","store":"{}","key":"a","start":0,"end":{},"value":{}}})"
                       "\n",
                       apps.sink, end,
                       R"({"count":2,"min":{"value":1},"max":{"value":2},)"
                       R"("sum":{"has_reals":false,"total":[3,{"millionths":0,"parts":[],"non_finite":0}]}})");
  };
  const std::string end = R"({"kind":"end"})";
  const auto import_text = [&](const std::string& text) {
    write_file(apps.file, text);
    return run(apps.command({"state", "import", "--state-file", apps.file}, "new"));
  };

  const Outcome misfit = import_text(start + window(1000) + window(500) + end);
  CHECK(misfit.status == 1);
  CHECK_THAT(misfit.err, ContainsSubstring(apps.file + ", line 5: store '" + apps.sink + "' has tumbling 1s"));
  CHECK_THAT(import_text(start + window(1000)).err, ContainsSubstring("cut short"));
  CHECK_THAT(run(apps.command({"state", "export"}, "new")).err, ContainsSubstring("has no state to export"));

  REQUIRE(import_text(start + window(1000) + window(1000) + end).status == 0);
  REQUIRE(run(apps.command({"reset", "--yes"}, "new")).status == 0);
  REQUIRE(import_text(start + window(1000) + end).status == 0);
  CHECK(apps.cluster.group_offset(apps.cluster.name("new"), apps.source) == 1);
  apps.close_all_windows();
  Process worker(apps.command({"run"}, "new"));
  REQUIRE(
      eventually([&] { return apps.cluster.admin.describe(apps.sink) && !apps.cluster.values(apps.sink).empty(); }));
  CHECK_THAT(apps.cluster.values(apps.sink).front(), ContainsSubstring(R"({"count":3,"sum":7,"min":1,"max":4})"));
}
