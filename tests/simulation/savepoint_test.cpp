// Jobs that are stopped half-way, exported, and imported with other numbers of partitions. A failure shows its seed.
#include <cstdlib>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/engine/operators/async/async_settings.hpp>

#include "catalog/operator_job.hpp"
#include "simulation/read_model_job.hpp"
#include "support/savepoint.hpp"

using Catch::Matchers::ContainsSubstring;
using namespace millrace::detail;

namespace {

// Runs a topology as one application after another, on one log.
class Succession {
 public:
  Succession(const mr::Topology& topology, const TopicSizes& topics) : topology_(topology) {
    for (const auto& [topic, partitions] : topics) add_source(topic, partitions);
  }

  void add_source(const std::string& topic, std::int32_t partitions) {
    log.create(topic, partitions);
    sources_.push_back(topic);
  }

  // Makes the topics of the next application. `partitions` is what --partitions gives.
  void plan_next(std::int32_t partitions) {
    stop();
    TopicSizes topics;
    for (const std::string& topic : sources_) topics[topic] = log.input(topic).traits().partitions;
    plan_.emplace(topology_.graph(), PlanOptions{.app_id = fmt::format("app{}", ++applications_), .topics = topics});
    log.provision(*plan_, partitions);
    if (plan_->uses_ledger()) log.create(plan_->ledger_topic(), 1);
  }

  bool step() {
    if (!run_) run_.emplace(*this);
    clock_.time += 50ms;
    return run_->worker.step() == Worker::Status::busy || !run_->worker.running();
  }

  void settle() {
    for (int steps = 0, quiet = 0; quiet < 50; ++steps) {
      quiet = step() ? 0 : quiet + 1;
      if (steps > 1'000'000) FAIL("the worker never comes to rest");
    }
  }

  // Kills the worker, so the savepoint has its last commit. Then empties the changelogs, which nothing may need again.
  // With `as_command`, a program that has only windows gets a list of them.
  Lines save(bool as_command = false) {
    stop();
    log.fetch_limit = nullptr;
    SavepointTools tools(*plan_, log, settings);
    const bool lists_windows = as_command && plan_->graph().first_untransferable() == nullptr;
    Lines savepoint = lists_windows ? tools.save<StateExport>() : tools.save();
    for (const Subtopology& subtopology : plan_->subtopologies()) log.create(subtopology.changelog, 1);
    return savepoint;
  }

  void restore(const Lines& savepoint) { SavepointTools(*plan_, log, settings).restore(savepoint); }

  void reset() {
    stop();
    std::ignore = reset_application(*plan_, log);
  }

  // Returns why the savepoint is refused, and checks that nothing has been written.
  std::string refusal(const Lines& savepoint) {
    try {
      restore(savepoint);
    } catch (const mr::Error& error) {
      for (const std::string& topic : log.topics()) {
        if (topic.starts_with(plan_->app_id() + '-')) REQUIRE(log.records(topic).empty());
      }
      return error.what();
    }
    return "";
  }

 private:
  struct Run {
    explicit Run(Succession& of)
        : member(of.log, group, *of.plan_, "worker"),
          environment{*of.plan_, member, &member, backends, of.clock_, of.rules_, of.settings},
          worker(environment) {}

    MemoryGroup group;
    MemoryBackends backends;
    MemoryMember member;
    Environment environment;
    Worker worker;
  };

  void stop() {
    run_.reset();
    log.begin("worker");
  }

  const log::Redirect quiet_{[](auto, std::string_view) {}};
  ManualClock clock_;

 public:
  MemoryLog log{clock_};
  EngineSettings settings;

 private:
  const mr::Topology& topology_;
  mr::TextRules rules_;
  Lines sources_;
  int applications_ = 0;
  std::optional<Plan> plan_;
  std::optional<Run> run_;
};

Lines with_partitioner(Lines savepoint, ClientPartitioner partitioner) {
  const char* name = partitioner == ClientPartitioner::murmur2 ? "murmur2"
                     : partitioner == ClientPartitioner::crc32 ? "crc32"
                                                               : "fnv1a";
  savepoint.front().insert(1, fmt::format(R"("partitioner":"{}",)", name));
  return savepoint;
}

// Counts the savepoint's frames, and the entries of each part.
void count_lines(const Lines& savepoint, Tally& tally) {
  for (const std::string& text : savepoint) {
    const StateLine line(text);
    const auto kind = line.get<std::string>("kind");
    ++tally[kind == "entry" ? "part " + line.get<mr::Bytes>("key").data.substr(0, 1) : kind];
  }
}

// Feeds the job while the worker runs, at times without reading its repartition topics.
void run_a_while(Job& job, Succession& apps, bool& stalled) {
  apps.settings = job.random_settings();
  apps.log.fetch_limit = [&](const std::string& topic, std::int32_t) {
    return stalled && topic.ends_with("-repartition") && job.between(0, 9) > 0 ? 0 : job.between(0, 8);
  };
  for (int record = 0; record < 60; ++record) {
    job.put_random(apps.log);
    if (job.one_in(15)) stalled = !stalled;
    for (std::int64_t steps = job.between(0, 20); steps > 0; --steps) apps.step();
  }
}

std::int32_t other_than(std::int32_t partitions, Job& job) {
  return static_cast<std::int32_t>((partitions + job.between(0, 3)) % 5 + 1);
}

// Gives the sources more partitions between the export and the import, as the manual says.
Lines save_and_grow(OperatorJob& job, Succession& apps) {
  const TopicSizes old = job.topics();
  const auto a = static_cast<std::int32_t>(old.at("a") + job.between(1, 3));
  const bool are_equal = job.between(0, 3) < (old.at("a") == old.at("b") ? 3 : 1) && a >= old.at("b");
  const auto b = are_equal ? a : static_cast<std::int32_t>(old.at("b") + job.between(0, 2));
  // If the topics become co-partitioned, the new plan has fewer repartitions, in which no record may wait.
  const bool drains = (a == b && old.at("a") != old.at("b")) || job.one_in(3);
  job.level_watermarks(apps.log);
  apps.log.fetch_limit = [&](const std::string& topic, std::int32_t) {
    return !drains && topic.ends_with("-repartition") ? 0 : 100;
  };
  apps.settle();
  Lines savepoint = apps.save();
  job.grow(apps.log, "a", a);
  job.grow(apps.log, "b", b);
  for (std::int64_t records = job.between(0, 10); records > 0; --records) job.put_random(apps.log);
  return savepoint;
}

std::string move_twice(unsigned seed, const Operation& operation, Tally& tally) {
  OperatorJob job(seed, operation);
  Succession apps(job.topology(), job.topics());
  if (job.one_in(4)) apps.log.largest_record = job.between(50, 150);
  auto partitions = static_cast<std::int32_t>(job.between(1, 4));
  apps.plan_next(partitions);
  job.put_first(apps.log);
  bool stalled = false;
  for (int move = 0; move < 2; ++move) {
    run_a_while(job, apps, stalled);
    const bool grows = (seed + move) % 2 == 0;
    const Lines savepoint = grows ? save_and_grow(job, apps) : apps.save(move == 0);
    count_lines(savepoint, tally);
    apps.plan_next(partitions = other_than(partitions, job));
    if (const std::string why = apps.refusal(savepoint); !why.empty()) {
      if (why.find("do not show where the producers") == std::string::npos) return why;
      ++tally["partitioner stated"];
      apps.restore(with_partitioner(savepoint, job.partitioner()));
    }
  }
  run_a_while(job, apps, stalled);
  apps.log.fetch_limit = nullptr;
  job.put_last(apps.log);
  apps.settle();
  return job.verdict(apps.log, tally);
}

void put_number(MemoryLog& log, const std::string& key, std::int64_t time, std::optional<std::int32_t> partition = {}) {
  const std::int32_t by_key = partition_for(key, log.input("a").traits().partitions);
  log.append("a", {key, "1", time_at(time), {}, partition.value_or(by_key)});
}

Numbers numbers_of(mr::Topology& topology) { return Scenario().stream(topology, "a"); }

// Returns a key that is in partition 0 of two, and in partition 1 of three.
std::string key_that_moves() {
  std::string key = "a";
  while (partition_for(key, 2) != 0 || partition_for(key, 3) != 1) key += 'a';
  return key;
}

// Closes the first window of the key, and gives its topic one more partition. Returns the savepoint from between.
Lines close_window_and_grow(Succession& apps, const std::string& key) {
  apps.plan_next(1);
  for (const std::int64_t time : {1, 25}) put_number(apps.log, key, time);
  apps.settle();
  Lines savepoint = apps.save();
  apps.log.add_partitions("a", 1);
  apps.plan_next(1);
  return savepoint;
}

}  // namespace

TEST_CASE("Every operator that is moved twice to other partitions gives the results of an unbroken run", "[seeds]") {
  const char* given = std::getenv("MILLRACE_SEEDS");
  const std::size_t seeds = std::max<std::size_t>(given != nullptr ? std::stoul(given) : 0, 6 * operations().size());
  Tally tally;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    const Operation& operation = operations()[seed / 2 % operations().size()];
    CAPTURE(seed, operation.name);
    std::string verdict;
    CHECK_NOTHROW(verdict = move_twice(seed, operation, tally));
    CAPTURE(verdict);
    CHECK(verdict.empty());
  }
  for (const Operation& operation : operations()) {
    CAPTURE(operation.name);
    CHECK(tally[operation.name] > 0);
  }
  for (const std::string what : {"frame", "window", "partitioner stated", "part q", "part Q", "part S", "part O",
                                 "part s", "part t", "part w", "part e", "part z"}) {
    CAPTURE(what);
    CHECK(tally[what] > 0);
  }
}

TEST_CASE("The rows that wait for a read model are moved with their versions") {
  Tally tally;
  for (unsigned seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    ReadModelJob job(seed);
    Succession apps(job.topology(), job.topics());
    apps.plan_next(3);
    job.put_first(apps.log);
    bool stalled = false;
    run_a_while(job, apps, stalled);
    const Lines savepoint = apps.save();
    count_lines(savepoint, tally);
    apps.plan_next(other_than(3, job));
    apps.restore(savepoint);
    if (seed % 2 == 0) run_a_while(job, apps, stalled);
    apps.log.fetch_limit = nullptr;
    job.put_last(apps.log);
    apps.settle();
    const std::string verdict = job.verdict(apps.log, tally);
    CAPTURE(verdict);
    REQUIRE(verdict.empty());
  }
  CHECK(tally["part r"] > 0);
}

TEST_CASE("Records that wait for their calls are moved in order, and so is the ledger") {
  const std::int32_t partitions = GENERATE(1, 2, 5);
  CAPTURE(partitions);
  bool is_away = true;
  std::map<std::string, std::vector<Number>> called;
  mr::Topology topology;
  const auto call = [&](const std::string& key, const Number& number, const mr::Attempt&) {
    if (is_away) throw std::runtime_error("it is away");
    called[key].push_back(number);
  };
  numbers_of(topology)
      .repartition("spread")
      .effect("calls", call, {.retries = {1min}, .keep_key_order = true})
      .to("out");
  Succession apps(topology, {{"a", 1}});
  apps.settings.operators.of<AsyncSettings>().calls_inline = true;
  std::map<std::string, std::vector<Number>> expected;
  const auto feed = [&](Number from, Number to) {
    for (Number number = from; number < to; ++number) {
      const std::string key = std::to_string(number % 10);
      apps.log.append("a", {key, std::to_string(number), time_at(number)});
      expected[key].push_back(number);
    }
  };
  apps.plan_next(3);
  apps.log.append("app1-effects-ledger", {"calls", "a page"});
  feed(0, 40);
  apps.settle();
  const Lines savepoint = apps.save();
  REQUIRE(called.empty());

  apps.plan_next(partitions);
  apps.restore(savepoint);
  CHECK(apps.log.records("app2-effects-ledger").at(0).value == "a page");
  is_away = false;
  feed(40, 60);
  for (int steps = 0; steps < 2000; ++steps) apps.step();
  apps.settle();
  CHECK(called == expected);
  CHECK(apps.log.records("out").size() == 60);
}

TEST_CASE("A window that has closed stays closed when its key moves to a partition that was behind") {
  mr::Topology topology;
  numbers_of(topology).group_by_key().window(mr::tumbling(10ms)).count("counts").to("out");
  const std::string key = key_that_moves();
  Succession apps(topology, {{"a", 2}});
  const Lines savepoint = close_window_and_grow(apps, key);
  const auto put_more = [&] {
    for (const std::int64_t time : {2, 26, 100}) put_number(apps.log, key, time);
  };
  if (GENERATE(true, false)) {
    put_more();
    CHECK_THROWS_WITH(apps.restore(with_partitioner(savepoint, ClientPartitioner::murmur2)),
                      ContainsSubstring("could become late"));
    return;
  }
  apps.restore(with_partitioner(savepoint, ClientPartitioner::murmur2));
  put_more();
  apps.settle();
  CHECK(results_in(apps.log) == Lines{key + "[0,10)=1", key + "[20,30)=2"});
}

TEST_CASE("An imported application is not reset until it is known which results have had their effects") {
  mr::Topology topology;
  numbers_of(topology)
      .group_by_key()
      .window(mr::tumbling(10ms))
      .count("counts")
      .to_stream()
      .effect("calls", [](const mr::WindowResult<std::string, std::int64_t>&) {})
      .to("out");
  const std::string key = key_that_moves();
  Succession apps(topology, {{"a", 2}});
  apps.settings.operators.of<AsyncSettings>().calls_inline = true;
  const Lines savepoint = close_window_and_grow(apps, key);
  apps.restore(with_partitioner(savepoint, ClientPartitioner::murmur2));
  CHECK_THROWS_WITH(apps.reset(), ContainsSubstring("effect 'calls'"));
  for (std::int32_t partition = 0; partition < 3; ++partition)
    apps.log.append("a", {.partition = partition, .watermark = time_at(100)});
  apps.settle();
  CHECK_NOTHROW(apps.reset());
}

TEST_CASE("A topic that the exported application has never read is refused") {
  mr::Topology topology;
  topology.stream<Number>(mr::topics_matching("[ab]")).to("out");
  Succession apps(topology, {{"a", 1}});
  apps.plan_next(1);
  put_number(apps.log, "k", 1);
  apps.settle();
  const Lines savepoint = apps.save();
  apps.add_source("b", 1);
  apps.plan_next(1);
  CHECK_THAT(apps.refusal(savepoint), ContainsSubstring("has never read topic 'b'"));
}

TEST_CASE("State that cannot follow its keys is refused before anything is written") {
  const auto counting_by = [](auto key_of) {
    mr::Topology topology;
    const auto processor = numbers_of(topology).processor("counter");
    const auto counts = processor.store<Number, decltype(key_of(std::string()))>("counts");
    processor.on_record(
        [=](mr::Context<std::string>& context, const Number&) { ++context[counts].update(key_of(context.key())); });
    return topology;
  };
  const mr::Topology by_key = counting_by([](const std::string& key) { return key; });
  const auto refusal = [](const mr::Topology& topology, const std::function<void(Succession&, Lines&)>& between) {
    Succession apps(topology, {{"a", 2}});
    apps.plan_next(1);
    for (char key = 'a'; key <= 'z'; ++key) put_number(apps.log, {key}, 1);
    apps.settle();
    Lines savepoint = apps.save();
    between(apps, savepoint);
    apps.plan_next(1);
    return apps.refusal(savepoint);
  };
  const auto grow = [](Succession& apps, Lines&) { apps.log.add_partitions("a", 1); };
  CHECK(refusal(by_key, grow).empty());

  const mr::Topology by_number = counting_by([](const std::string&) { return 7; });
  CHECK(refusal(by_number, [](Succession&, Lines&) {}).empty());
  CHECK_THAT(refusal(by_number, grow), ContainsSubstring("store 'counts' cannot be moved") &&
                                           ContainsSubstring("import with 2 partitions of 'a'"));
  CHECK_THAT(refusal(counting_by([](const std::string&) { return std::string("total"); }), grow),
             ContainsSubstring("would not have put it"));
  CHECK_THAT(refusal(by_key,
                     [&](Succession& apps, Lines& savepoint) {
                       for (char key = 'a'; key <= 'z'; ++key) put_number(apps.log, {key}, 2);
                       grow(apps, savepoint);
                     }),
             ContainsSubstring("would miss its key's state"));
  CHECK_THAT(refusal(by_key, [](Succession&, Lines& savepoint) { savepoint.pop_back(); }),
             ContainsSubstring("cut short"));
  CHECK_THAT(refusal(by_key, [](Succession&, Lines& savepoint) { savepoint.erase(savepoint.end() - 2); }),
             ContainsSubstring("the export wrote"));
  CHECK_THAT(refusal(by_key, [](Succession& apps, Lines&) { apps.log.create("a", 2); }),
             ContainsSubstring("delete topic_id"));
  CHECK_THAT(refusal(by_key, [](Succession& apps, Lines&) { apps.log.create("a", 1); }),
             ContainsSubstring("can only gain"));

  mr::Topology changing = by_key;
  CHECK_THAT(refusal(changing, [&](Succession&, Lines&) { changing = by_number; }),
             ContainsSubstring("the program now asks for") && ContainsSubstring("that made the export"));
}
