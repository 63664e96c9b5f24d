#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "support/harness.hpp"

namespace {

using namespace mr::detail;
using Text = std::string;

// Two workers that look up the values of `orders` in the global table `titles`.
class TwoWorkers {
 public:
  struct Machine {
    MemoryBackends backends;
    std::optional<MemoryMember> member;
    std::optional<Environment> environment;
    std::optional<Worker> worker;
  };

  explicit TwoWorkers(std::size_t cache_bytes) {
    log.provision(plan, 3);
    for (Machine& machine : machines) {
      machine.member.emplace(log, group_, plan, &machine == machines.data() ? "first" : "second");
      machine.environment.emplace(plan, *machine.member, &*machine.member, machine.backends, clock, rules_,
                                  EngineSettings{.cache_bytes = cache_bytes});
      machine.worker.emplace(*machine.environment);
    }
  }

  void give_first_task_to(const std::string& name) {
    for (std::int32_t partition = 0; partition < 3; ++partition)
      group_.prefer_owner({0, partition}, partition == 0 ? name : "second");
    work();
  }

  void work() {
    for (int round = 0; round < 20; ++round, clock.time += 100ms) {
      for (Machine& machine : machines) {
        while (machine.worker->step() != Worker::Status::idle) {
        }
      }
    }
  }

  /// Returns the titles that the last task finds.
  Lines look_up(const Lines& products) {
    const std::string key = std::to_string(++lookups_);
    for (const Text& product : products) log.append("orders", {.key = key, .value = product, .partition = 2});
    work();
    Lines titles;
    for (const auto& record : log.records("out")) {
      if (record.key == key) titles.push_back(record.value.value());
    }
    return titles;
  }

  void set(const Text& product, const std::optional<Text>& title) {
    log.append("titles", {.key = product, .value = title});
    work();
  }

 private:
  static Plan make_plan() {
    mr::Topology topology;
    topology.stream<Text>("orders")
        .left_join(
            "titles", topology.global_table<Text>("titles", {.custom_partitioner = "first"}),
            [](const Text& product) { return product; },
            [](const Text&, const std::optional<Text>& title) { return title.value_or("none"); })
        .to("out");
    return {topology.graph(), {.app_id = "app"}};
  }

  log::Redirect quiet_{[this](auto, std::string_view line) { rebuilds += line.starts_with("rebuilding") ? 1 : 0; }};
  mr::TextRules rules_;
  MemoryGroup group_;
  int lookups_ = 0;

 public:
  int rebuilds = 0;
  Plan plan = make_plan();
  ManualClock clock;
  MemoryLog log{clock};
  std::array<Machine, 2> machines;
};

}  // namespace

TEST_CASE("A global table is logged once, and a task on another worker sees its changes") {
  const std::size_t cache_bytes = GENERATE(1, 1 << 20);
  CAPTURE(cache_bytes);
  TwoWorkers workers(cache_bytes);
  workers.log.append("titles", {.key = "tea", .value = "Green tea"});
  workers.give_first_task_to("first");
  CHECK(workers.look_up({"tea", "jam"}) == Lines{"Green tea", "none"});
  CHECK(std::ranges::count_if(workers.log.records("app-orders-changelog"), [](const MemoryLog::Stored& record) {
          return record.value.value_or("").ends_with("Green tea");
        }) == 1);

  workers.set("jam", "Plum jam");
  workers.set("tea", "Black tea");
  CHECK(workers.look_up({"tea", "jam"}) == Lines{"Black tea", "Plum jam"});
  workers.set("tea", std::nullopt);
  CHECK(workers.look_up({"tea", "jam"}) == Lines{"none", "Plum jam"});

  SECTION("and goes on when the first task comes and leaves") {
    for (const std::string owner : {"second", "first"}) {
      workers.give_first_task_to(owner);
      workers.set("tea", "Tea from the " + owner);
      CHECK(workers.look_up({"tea", "jam"}) == Lines{"Tea from the " + owner, "Plum jam"});
    }
  }
  SECTION("and keeps its copy while the first task is idle for longer than tombstones are kept") {
    workers.log.tombstone_life = 10min;
    for (const std::string owner : {"second", "first"}) workers.give_first_task_to(owner);
    workers.rebuilds = 0;
    for (int minute = 0; minute < 130; ++minute, workers.clock.time += 1min) workers.work();
    CHECK(workers.rebuilds == 0);
    CHECK(workers.look_up({"jam"}) == Lines{"Plum jam"});
  }
  SECTION("and sees a delete that was compacted away while it was frozen") {
    workers.log.append("titles", {.key = "jam"});
    for (int round = 0; round < 100; ++round, workers.clock.time += 1h) {
      for (int step = 0; step < 50; ++step) workers.machines[0].worker->step();
      workers.log.compact("app-orders-changelog");
    }
    CHECK(workers.look_up({"jam"}) == Lines{"none"});
  }
}

TEST_CASE("A lookup during a commit does not bring a deleted row of a global table back") {
  mr::Topology topology;
  topology.stream<Text>("orders", {.max_delay = 0ms, .idle_timeout = mr::never})
      .group_by_key()
      .window(mr::tumbling(1h))
      .emit_updates()
      .count("counts")
      .to_table()
      .to_stream()
      .left_join(
          "titles", topology.global_table<Text>("titles", {.custom_partitioner = "first"}),
          [](const auto& /*count*/) { return Text("tea"); },
          [](const auto& /*count*/, const std::optional<Text>& title) { return title.value_or("none"); })
      .map([](const Text& title) { return mr::KeyValue{Text(), title}; })
      .to("out");
  Harness harness(topology, 2);
  harness.settings.checks_partitioners = false;
  for (int row = 0; row < 5000; ++row) harness.log.append("titles", {.key = std::to_string(row), .value = "other"});
  harness.log.append("titles", {.key = "tea", .value = "Green tea"});
  harness.settle();
  harness.worker().commit();
  // After a restart, only the first rows are in memory. The order's update is sent by the commit that has the delete.
  harness.crash(Harness::Disk::lost);
  harness.log.append("titles", {.key = "tea"});
  const auto run_until_idle = [&] {
    while (harness.worker().step() != Worker::Status::idle || !harness.worker().running()) {
    }
  };
  run_until_idle();
  harness.worker().commit();
  for (int order = 0; order < 2; ++order) {
    harness.log.append("orders", {.key = "ann", .value = "tea", .timestamp = mr::Time(1s), .partition = 1});
    run_until_idle();
    harness.worker().commit();
  }
  CHECK(harness.values() == Lines{"none", "none"});
}
