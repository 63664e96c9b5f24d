// Each folder beside this file is what one release had stored when it was stopped halfway through a frozen job.
#include <fstream>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/core/temporary_directory.hpp>
#include <millrace/engine/operators/async/async_settings.hpp>
#include <millrace/engine/recovery/replica.hpp>
#include <millrace/state/rocks_backends.hpp>
#include <millrace/state/task_state.hpp>

#include "formats/frozen_analytics.hpp"
#include "formats/frozen_changes.hpp"
#include "formats/frozen_global_join.hpp"
#include "formats/frozen_job.hpp"
#include "formats/frozen_sql.hpp"
#include "formats/frozen_topics.hpp"
#include "support/harness.hpp"
#include "support/savepoint.hpp"

namespace {

namespace fs = std::filesystem;
using namespace mr::detail;
using Results = std::map<std::string, Lines>;

constexpr int frozen_at = 50;
constexpr int input_size = 100;

struct Fixture {
  [[nodiscard]] fs::path path() const { return fs::path(MILLRACE_FORMATS_DIRECTORY) / folder; }

  const char* folder;
  mr::Topology (*build)(Outside&);
  void (*put_input)(MemoryLog&, int from, int to);
  /// The job runs with limits so small that it uses every part of its stores.
  bool spills = false;
  std::int32_t partitions = 1;
};

// A new format adds its fixtures at the end.
const std::vector<Fixture> fixtures{
    {"0.1.0", frozen_job, put_input},
    {"format-2", frozen_changes, put_changes},
    {"format-3", frozen_job, put_input},
    {"format-4", frozen_job, put_input},
    {"format-5", frozen_job_with_collections, put_input, true},
    {"format-5-global-table", frozen_global_join, put_lookups, false, 2},
    {"format-6", frozen_analytics, put_input},
    {"format-7", frozen_sql, put_input},
    {"format-8", frozen_job, put_input},
};

// A worker on RocksDB, with Kafka and the clock in memory.
struct Rig {
  explicit Rig(const Fixture& frozen) : fixture(frozen) {}

  void copy_state() const { fs::copy(fixture.path() / "state", directory.path(), fs::copy_options::recursive); }

  void work(mr::Duration time) {
    RocksBackends backends(directory.path(), std::size_t{32} << 20);
    MemoryGroup group;
    MemoryMember member(log, group, plan, "worker");
    Environment environment(plan, member, &member, backends, clock, rules, {});
    environment.settings.operators.of<AsyncSettings>().calls_inline = true;
    environment.settings.operators.of<AsyncSettings>().fences = &fences;
    if (fixture.spills) {
      spill_early(environment.settings);
      environment.settings.cache_bytes = 4000;
      log.largest_record = 100;
    }
    Worker worker(environment);
    for (int round = 0; round < 20; ++round) {
      while (worker.step() != Worker::Status::idle || !worker.running()) {
      }
      worker.commit();
      clock.time += time / 20;
    }
  }

  Results finish() {
    fixture.put_input(log, frozen_at, input_size);
    for (const std::string& topic : plan.source_topics()) log.append(topic, {.watermark = mr::Time(1min)});
    work(5min);
    Results results;
    for (const std::string& topic : plan.sink_topics()) {
      std::map<std::string, std::string> rows;
      for (const auto& record : log.records(topic)) {
        const std::string key = record.key.value_or("");
        topic.starts_with("rows-") ? void(rows[key] = record.value.value_or(""))
                                   : results[topic].push_back(key + ' ' + record.value.value());
      }
      for (const auto& [key, value] : rows) results[topic].emplace_back(key).append(" ").append(value);
      std::ranges::sort(results[topic]);
    }
    for (const auto& [key, count] : outside.rows) results["read model"].push_back(key + ' ' + std::to_string(count));
    return results;
  }

  // Calls `change` on each task's backend, and then returns all their entries.
  Lines on_disk(const std::function<void(StateBackend&)>& change = {}) const {
    RocksBackends backends(directory.path(), std::size_t{32} << 20);
    Lines entries;
    for (const Subtopology& subtopology : plan.subtopologies()) {
      const auto backend = backends.open(task_name(subtopology, 0));
      if (change) change(*backend);
      for (const auto cursor = backend->scan("", ""); cursor->valid(); cursor->next())
        entries.emplace_back(cursor->key()).append(cursor->value());
    }
    return entries;
  }

  log::Redirect quiet{[](auto, std::string_view) {}};
  Fixture fixture;
  Outside outside;
  Plan plan{fixture.build(outside).graph(), {.app_id = "app"}};
  ManualClock clock;
  MemoryLog log{clock};
  mr::TextRules rules;
  EffectFences fences;
  TemporaryDirectory directory;
};

Results uninterrupted(const Fixture& fixture) {
  Rig rig(fixture);
  rig.log.provision(rig.plan, fixture.partitions);
  fixture.put_input(rig.log, 0, frozen_at);
  return rig.finish();
}

// The frozen savepoint was exported from this fixture.
const Fixture& saved_fixture() { return *std::ranges::find(fixtures, &frozen_job_with_collections, &Fixture::build); }
fs::path frozen_savepoint() { return fs::path(MILLRACE_FORMATS_DIRECTORY) / "savepoint-2" / "state.jsonl"; }

void load_whole(Rig& rig) {
  load_topics(rig.fixture.path() / "topics.jsonl", rig.log,
              [](const std::string&, MemoryLog::Stored&) { return true; });
}

void check_import(Rig& rig, const Lines& savepoint) {
  rig.plan = rig.plan.under("moved");
  rig.log.provision(rig.plan, 3);
  if (rig.plan.uses_ledger()) rig.log.create(rig.plan.ledger_topic(), 1);
  SavepointTools(rig.plan, rig.log).restore(savepoint);
  rig.clock.time += 1min;
  Results results = rig.finish();
  for (const auto& [topic, expected] : uninterrupted(rig.fixture)) {
    CAPTURE(topic);
    CHECK(!expected.empty());
    CHECK(results[topic] == expected);
  }
}

}  // namespace

TEST_CASE("What a release has stored opens whole, and gives the results of a run that was never stopped") {
  const Fixture fixture = GENERATE(from_range(fixtures));
  const bool from_disk = GENERATE(true, false);
  CAPTURE(fixture.folder, from_disk);
  Rig rig(fixture);
  if (from_disk) rig.copy_state();
  std::size_t frames = 0;
  load_topics(fixture.path() / "topics.jsonl", rig.log, [&](const std::string& topic, MemoryLog::Stored& record) {
    frames += topic.ends_with("-repartition") ? 1 : 0;
    return !from_disk || !topic.ends_with("-changelog") || record.key == checkpoint_key;
  });
  CHECK(frames > 0);
  rig.clock.time += 1min;
  Results results = rig.finish();
  for (const auto& [topic, expected] : uninterrupted(fixture)) {
    CAPTURE(topic);
    CHECK(!expected.empty());
    CHECK(results[topic] == expected);
  }
}

TEST_CASE("What a release has stored can be exported, and imported with more partitions") {
  const Fixture fixture = GENERATE(from_range(fixtures));
  CAPTURE(fixture.folder);
  Rig rig(fixture);
  load_whole(rig);
  const Lines savepoint = SavepointTools(rig.plan, rig.log).save();
  check_import(rig, savepoint);
}

TEST_CASE("A savepoint of version 2 can be imported") {
  Rig rig(saved_fixture());
  load_whole(rig);
  Lines savepoint;
  std::ifstream file(frozen_savepoint());
  for (std::string line; std::getline(file, line);) savepoint.push_back(line);
  check_import(rig, savepoint);
}

TEST_CASE("Freeze a savepoint", "[.freeze-savepoint]") {
  REQUIRE(fs::create_directory(frozen_savepoint().parent_path()));
  Rig rig(saved_fixture());
  load_whole(rig);
  std::ofstream file(frozen_savepoint());
  for (const std::string& line : SavepointTools(rig.plan, rig.log).save()) file << line << '\n';
}

TEST_CASE("A global table that each task has stored is then kept by the first task alone") {
  const Fixture& fixture = *std::ranges::find(fixtures, &frozen_global_join, &Fixture::build);
  Rig rig(fixture);
  rig.copy_state();
  load_topics(fixture.path() / "topics.jsonl", rig.log, [](const std::string&, MemoryLog::Stored&) { return true; });
  const auto has_rows = [&](const std::string& task) {
    const std::string rows = TaskState::prefix_of("titles", 'r');
    return RocksBackends(rig.directory.path(), std::size_t{32} << 20).open(task)->scan(rows, rows)->valid();
  };
  REQUIRE(has_rows("orders-1"));
  rig.log.append("titles", {.key = "p1", .value = "a new title"});
  rig.log.append("titles", {.key = "p2"});
  rig.work(1s);
  CHECK(has_rows("orders-0"));
  CHECK_FALSE(has_rows("orders-1"));

  for (const char* product : {"p1", "p2", "p3"})
    rig.log.append("orders", {.key = "new", .value = product, .partition = 1});
  rig.work(1s);
  Lines titles;
  for (const auto& record : rig.log.records("titled")) {
    if (record.key == "new") titles.push_back(record.value.value());
  }
  CHECK(titles == Lines{"a new title", "none", "title of p3"});
}

TEST_CASE("A newer format is refused, and left as it is") {
  const std::string place = GENERATE("disk", "-changelog", "-repartition");
  CAPTURE(place);
  const Fixture& fixture = fixtures.front();
  Rig rig(fixture);
  load_topics(fixture.path() / "topics.jsonl", rig.log, [&](const std::string& topic, MemoryLog::Stored& record) {
    if (topic.ends_with(place) && record.value) record.value->front() = 99;
    return true;
  });
  if (place == "disk") rig.copy_state();
  const Lines before = rig.on_disk([](StateBackend& backend) {
    const std::string key("\0position", 9);
    const std::optional<std::string> value = backend.get(key);
    if (!value) return;
    Changes changes;
    changes.add(key, '\x63' + value->substr(1));
    backend.write(changes);
  });
  const auto stored = [&] {
    Lines values;
    for (const std::string& topic : rig.log.topics()) {
      for (const auto& record : rig.log.records(topic)) values.push_back(record.value.value_or(""));
    }
    return values;
  };
  const Lines logged = stored();
  CHECK_THROWS_WITH(rig.work(1s), Catch::Matchers::ContainsSubstring("is in format 99"));
  CHECK(stored() == logged);
  if (place != "-repartition") CHECK(rig.on_disk() == before);
}

TEST_CASE("Freeze the newest format", "[.freeze]") {
  const Fixture& fixture = fixtures.back();
  const fs::path release = fixture.path();
  REQUIRE(fs::create_directory(release));
  Rig rig(fixture);
  rig.outside.is_away = true;
  rig.log.provision(rig.plan, fixture.partitions);
  fixture.put_input(rig.log, 0, frozen_at - 10);
  rig.work(2s);
  // The frames of the last ten records stay unread.
  rig.log.fetch_limit = [](const std::string& topic, std::int32_t) {
    return topic.ends_with("-repartition") ? 0 : 100;
  };
  fixture.put_input(rig.log, frozen_at - 10, frozen_at);
  rig.work(2s);
  for (const auto& subtopology : rig.plan.subtopologies()) {
    if (fixture.spills) rig.log.compact(subtopology.changelog);  // With its tiny cache, the job commits very often.
  }
  save_topics(rig.log, release / "topics.jsonl");
  for (const auto& entry : fs::recursive_directory_iterator(rig.directory.path())) {
    const fs::path copy = release / "state" / fs::relative(entry.path(), rig.directory.path());
    const std::string name = copy.filename();
    if (!entry.is_regular_file() || name.starts_with("LOG") || name.starts_with("OPTIONS")) continue;
    fs::create_directories(copy.parent_path());
    fs::copy(entry.path(), copy);
  }
}
