// Operators with several inputs, on a real broker.
#include <csignal>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "catalog/operator_job.hpp"
#include "support/cluster.hpp"
#include "support/process.hpp"

using Catch::Matchers::ContainsSubstring;
using millrace::detail::MemoryLog;
using millrace::detail::TemporaryDirectory;

namespace {

struct Application {
  explicit Application(std::string name, unsigned number = 0) : operation(std::move(name)), seed(number) {}

  [[nodiscard]] Lines command(const std::string& verb) const {
    return {"catalog_program", verb,        "--brokers",   cluster.settings.brokers,
            "--app-id",        prefix + id, "--operation", operation,
            "--prefix",        prefix,      "--seed",      std::to_string(seed)};
  }
  [[nodiscard]] Lines worker(const std::string& name, const TemporaryDirectory& state) const {
    return command("run") + Lines{"--instance-id", name, "--state-dir", state.path()};
  }
  void create(const std::string& topic, std::int32_t partitions) {
    cluster.admin.create({prefix + topic, partitions, std::nullopt, {{"retention.ms", "-1"}}});
  }

  Cluster cluster;
  std::string prefix = cluster.name("ops") + "-";
  std::string operation;
  unsigned seed;
  std::string id = "app";
};

// Writes the job's input records, starting at the index `first`.
void publish(Application& app, const OperatorJob& job, std::size_t first) {
  std::map<std::string, std::vector<Cluster::Message>> messages;
  for (const InputRecord& record : std::span(job.scenario().inputs).subspan(first)) {
    messages[record.topic].push_back({record.key, record.value ? std::optional(text_of(record.value)) : std::nullopt,
                                      mr::detail::time_at(record.time), record.partition});
  }
  for (const auto& [topic, some] : messages) app.cluster.produce(app.prefix + topic, some);
}

// Moves every watermark far ahead, with records that have no value.
void publish_last(Application& app, const OperatorJob& job) {
  for (const auto& [topic, partitions] : job.topics()) {
    std::vector<Cluster::Message> last(partitions, {.key = "z", .timestamp = mr::detail::time_at(1'000'000)});
    for (std::int32_t partition = 0; Cluster::Message& message : last) {
      message.partition = partition++;
      while (job.partition_of(topic, *message.key) != message.partition)
        *message.key += std::to_string(message.key->size());
    }
    app.cluster.produce(app.prefix + topic, last);
  }
}

Lines results(Application& app, const std::string& topic) {
  std::vector<MemoryLog::Stored> out;
  for (const Cluster::Message& message : app.cluster.read(app.prefix + topic))
    out.push_back({message.key, message.value, message.timestamp});
  return results_of(operation_named(app.operation), out);
}

}  // namespace

TEST_CASE("Joins and processors give the model's results with two workers and lost state, and in a replay") {
  const auto [name, unequal] = GENERATE(table<const char*, bool>({{"branch, merge, rekey and repartition", true},
                                                                  {"outer stream join", false},
                                                                  {"left stream-table join", true},
                                                                  {"left global join", true},
                                                                  {"left foreign key join", true},
                                                                  {"a processor with timers", false}}));
  CAPTURE(name);
  Application app(name);
  const Operation& operation = operation_named(name);
  const auto suits = [&, wanted = unequal](const mr::detail::TopicSizes& topics) {
    return topics.at("a") > 1 && (wanted ? topics.at("a") < topics.at("b") : topics.at("a") == topics.at("b"));
  };
  while (!suits(OperatorJob(app.seed, operation).topics())) ++app.seed;
  OperatorJob job(app.seed, operation, app.prefix);
  const ManualClock clock;
  MemoryLog log(clock);
  for (const auto& [topic, partitions] : job.topics()) {
    log.create(topic, partitions);
    app.create(topic, partitions);
  }
  for (const char* topic : {"out", "replayed"}) app.create(topic, 2);
  const auto feed = [&](std::size_t first) {
    for (int record = 0; record < 200; ++record) job.put_random(log);
    publish(app, job, first);
  };

  job.put_first(log);
  feed(0);
  const std::array<TemporaryDirectory, 3> states;
  Process first(app.worker("first", states[0]));
  Process second(app.worker("second", states[1]));
  const InputRecord newest = job.scenario().inputs.back();
  REQUIRE(eventually([&] {
    return app.cluster.group_offset(app.prefix + "app", app.prefix + newest.topic, newest.partition) > newest.offset;
  }));
  first.stop(SIGKILL);
  Process again(app.worker("first", states[2]));
  feed(job.scenario().inputs.size());
  publish_last(app, job);

  const Lines expected = sorted(operation.model(job.scenario()));
  REQUIRE(!expected.empty());
  eventually([&] { return results(app, "out") == expected; });
  CAPTURE(second.err(), again.err());
  CHECK(difference("live", results(app, "out"), expected).empty());
  CHECK_THAT(run(app.command("check")).out, ContainsSubstring("this program can run"));
  CHECK(run(app.command("replay") + Lines{"--output", app.prefix + "out=kafka:" + app.prefix + "replayed"}).status ==
        0);
  CHECK(difference("replay", results(app, "replayed"), expected).empty());
  CHECK(second.stop(SIGTERM) == 0);
  CHECK(again.stop(SIGTERM) == 0);
}

TEST_CASE("Joins that are exported half-way and imported with more partitions give the model's results") {
  const char* name = GENERATE("outer stream join", "left foreign key join");
  CAPTURE(name);
  Application app(name);
  const Operation& operation = operation_named(name);
  while (OperatorJob(app.seed, operation).topics() != mr::detail::TopicSizes{{"a", 2}, {"b", 3}}) ++app.seed;
  OperatorJob job(app.seed, operation, app.prefix);
  const ManualClock clock;
  MemoryLog log(clock);
  for (const auto& [topic, partitions] : job.topics()) {
    log.create(topic, partitions);
    app.create(topic, partitions);
  }
  app.create("out", 2);
  const auto feed = [&] {
    const std::size_t first = job.scenario().inputs.size();
    for (int record = 0; record < 200; ++record) job.put_random(log);
    publish(app, job, first);
  };
  const auto state = [&](const std::string& verb) {
    Lines command = app.command("state");
    command.insert(command.begin() + 2, verb);
    return command;
  };

  feed();
  const std::array<TemporaryDirectory, 2> states;
  Process old(app.command("run") + Lines{"--partitions", "2", "--state-dir", states[0].path()});
  const InputRecord newest = job.scenario().inputs.back();
  REQUIRE(eventually([&] {
    return app.cluster.group_offset(app.prefix + "app", app.prefix + newest.topic, newest.partition) > newest.offset;
  }));
  feed();
  REQUIRE(old.stop(SIGTERM) == 0);
  Outcome exported;
  eventually([&] { return (exported = run(state("export"))).status == 0; });
  REQUIRE_THAT(exported.out, ContainsSubstring(R"("kind":"entry")") && ContainsSubstring(R"("kind":"end")"));

  app.id = "moved";
  const Lines importing = state("import") + Lines{"--partitions", "5"};
  CHECK_THAT(run(importing, exported.out.substr(0, exported.out.rfind('{'))).err, ContainsSubstring("cut short"));
  REQUIRE_THAT(run(importing, exported.out).err, ContainsSubstring("which can now run"));
  std::int32_t most_partitions = 0;
  for (const auto& [topic, partitions] : app.cluster.admin.topics()) {
    if (topic.starts_with(app.prefix + "moved-")) most_partitions = std::max(most_partitions, partitions);
  }
  CHECK(most_partitions == 5);

  feed();
  publish_last(app, job);
  Process moved(app.command("run") + Lines{"--state-dir", states[1].path()});
  const Lines expected = sorted(operation.model(job.scenario()));
  REQUIRE(!expected.empty());
  eventually([&] { return results(app, "out") == expected; });
  CAPTURE(moved.err());
  CHECK(difference("results", results(app, "out"), expected).empty());
  CHECK(moved.stop(SIGTERM) == 0);
}

TEST_CASE("A table is read from its start whatever --start-from says") {
  Application app("inner reference join");
  for (const char* topic : {"a", "b", "out"}) app.create(topic, 1);
  app.cluster.produce(app.prefix + "b", {{"k", "2"}});
  app.cluster.produce(app.prefix + "a", {{"k", "0"}});
  const TemporaryDirectory state;
  const Process worker(app.worker("only", state) + Lines{"--start-from", "latest"});
  REQUIRE(worker.says("is running as"));
  app.cluster.produce(app.prefix + "a", {{"k", "1"}});
  CHECK(eventually([&] { return app.cluster.values(app.prefix + "out") == Lines{"1|2"}; }));
}

TEST_CASE("A pattern takes in a new topic at a restart, records choose their topics, and a reset rewinds all") {
  Application app("pattern");
  for (const auto& [topic, partitions] : {std::pair("in-b", 3), {"in-c", 1}, {"red", 1}, {"blue", 1}})
    app.create(topic, partitions);
  app.cluster.produce(app.prefix + "in-b", {{.value = "red", .partition = 2}});
  app.cluster.produce(app.prefix + "in-c", {{.value = "blue"}});
  const TemporaryDirectory state;
  const auto run_until = [&](std::size_t reds, std::size_t blues) {
    Process worker(app.command("run") + Lines{"--state-dir", state.path()});
    CHECK(eventually([&] {
      return app.cluster.read(app.prefix + "red").size() == reds &&
             app.cluster.read(app.prefix + "blue").size() == blues;
    }));
    CAPTURE(worker.err());
    CHECK(worker.stop(SIGTERM) == 0);
  };
  run_until(1, 1);
  app.create("in-a", 3);
  app.cluster.produce(app.prefix + "in-a", {{.value = "red", .partition = 1}});
  run_until(2, 1);
  CHECK(run(app.command("reset") + Lines{"--yes"}).status == 0);
  run_until(4, 2);

  Lines exporting = app.command("state");
  exporting.insert(exporting.begin() + 2, "export");
  CHECK(eventually([&] { return run(exporting).out.starts_with(R"({"kind":"header","version":2,)"); }));
  app.create("in-d", 5);
  CHECK_THAT(run(app.command("check")).err, ContainsSubstring("has 5 partitions, but is read by the tasks of"));
}
