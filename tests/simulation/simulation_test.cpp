#include <cstdio>
#include <cstdlib>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fmt/format.h>

#include "catalog/operator_job.hpp"
#include "simulation/late_start_job.hpp"
#include "simulation/read_model_job.hpp"
#include "simulation/simulation.hpp"
#include "simulation/ticket_job.hpp"

namespace {

unsigned from_environment(const char* name, unsigned otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? static_cast<unsigned>(std::stoul(value)) : otherwise;
}

unsigned first_seed() { return from_environment("MILLRACE_FIRST_SEED", 0); }
unsigned seed_count() { return from_environment("MILLRACE_SEEDS", 450); }

// Simulates a job for a third of the usual number of seeds, and returns how many seeds it ran.
template <class Series>
unsigned simulate_series(Tally& tally) {
  const unsigned first = first_seed();
  const unsigned seeds = seed_count() / 3 + 1;
  for (unsigned seed = first; seed < first + seeds; ++seed) {
    CAPTURE(seed);
    Series job(seed);
    const std::string verdict = simulate(job, Plant::none, tally);
    CAPTURE(verdict);
    REQUIRE(verdict.empty());
  }
  return seeds;
}

}  // namespace

TEST_CASE("Every seed gives the model's final results and late records", "[seeds]") {
  const unsigned first = first_seed();
  const unsigned seeds = seed_count();
  Tally tally;
  for (unsigned seed = first; seed < first + seeds; ++seed) {
    CAPTURE(seed);
    const std::string verdict = simulate(seed, Plant::none, tally);
    CAPTURE(verdict);
    REQUIRE(verdict.empty());
  }
  for (const auto& [what, count] : tally) fmt::print("{:>10}  {}\n", count, what);
  // Every kind of fault, and every kind of recovery, must have occurred.
  if (seeds >= 100) CHECK(tally.size() == 22);
}

// Those whose names contain the text in MILLRACE_OPERATION, or all.
std::vector<Operation> chosen_operations() {
  const char* wanted = std::getenv("MILLRACE_OPERATION");
  std::vector<Operation> chosen = operations();
  std::erase_if(
      chosen, [&](const Operation& each) { return wanted != nullptr && each.name.find(wanted) == std::string::npos; });
  return chosen;
}

TEST_CASE("Every operator gives its model's results, for every seed", "[seeds][operators]") {
  const unsigned first = first_seed();
  const unsigned seeds = seed_count();
  const std::vector<Operation> chosen = chosen_operations();
  REQUIRE_FALSE(chosen.empty());
  Tally tally;
  for (unsigned seed = first; seed < first + seeds; ++seed) {
    const Operation& operation = chosen[seed % chosen.size()];
    CAPTURE(seed, operation.name);
    OperatorJob job(seed, operation);
    const std::string verdict = simulate(job, Plant::none, tally);
    CAPTURE(verdict);
    REQUIRE(verdict.empty());
  }
  for (const Operation& operation : chosen) {
    CAPTURE(operation.name);
    fmt::print("{:>10}  results of {}\n", tally[operation.name], operation.name);
    if (seeds >= 100) CHECK(tally[operation.name] > 0);
  }
}

TEST_CASE("With producers whose partitioners differ, every operator gives its model's results or stops", "[seeds]") {
  const unsigned first = first_seed();
  const unsigned seeds = seed_count() / 3 + 1;
  Tally tally;
  for (unsigned seed = first; seed < first + seeds; ++seed) {
    const Operation& operation = operations()[seed % operations().size()];
    OperatorJob job(seed, operation);
    job.mix_partitioners();
    const std::string verdict = simulate(job, Plant::none, tally);
    CAPTURE(seed, operation.name, verdict);
    REQUIRE((verdict.empty() || verdict.find("call repartition() on one of the inputs") != std::string::npos));
    ++tally[verdict.empty() ? "right" : "refused"];
  }
  if (seeds >= 100) CHECK(tally["right"] * tally["refused"] > 0);
}

TEST_CASE("After a late start, every final result is whole, and every whole window has its result", "[seeds]") {
  Tally tally;
  const unsigned seeds = simulate_series<LateStartJob>(tally);
  if (seeds >= 30) CHECK(tally["whole windows"] * tally["windows not given"] > 0);
}

TEST_CASE("Every input has one outcome, and no effect fires wrongly or again after a reset", "[seeds]") {
  Tally tally;
  const unsigned seeds = simulate_series<TicketJob>(tally);
  for (const std::string fate : {"processed", "filtered", "duplicate", "late", "dead-lettered"}) {
    fmt::print("{:>10}  tickets {}\n", tally["tickets " + fate], fate);
    if (seeds >= 30) CHECK(tally["tickets " + fate] > 0);
  }
}

TEST_CASE("A read model gets only committed rows, never an older over a newer, and at last all", "[seeds]") {
  Tally tally;
  const unsigned seeds = simulate_series<ReadModelJob>(tally);
  if (seeds >= 30) CHECK(tally["rows written again"] * tally["rows written late"] > 0);
}

TEST_CASE("Each planted flaw is caught", "[plants]") {
  const auto [plant, name] = GENERATE(table<Plant, const char*>({
      {Plant::disk_written_before_commit, "the disk is written before the commit"},
      {Plant::watermarks_left_out_of_checkpoint, "watermarks are left out of the checkpoint"},
      {Plant::tombstones_not_logged, "tombstones are not logged"},
      {Plant::zombies_not_fenced, "zombies are not fenced"},
      {Plant::stable_offsets_not_awaited, "a new owner does not wait for stable offsets"},
      {Plant::restore_ends_at_stable_offset, "a restore ends at the last stable offset"},
      {Plant::outputs_survive_abort, "outputs are written outside the transaction"},
      {Plant::stale_disk_trusted, "a disk older than the tombstones is trusted"},
  }));
  CAPTURE(name);
  Tally tally;
  std::string verdict;
  unsigned seed = 0;
  while (seed < 2000 && (verdict = simulate(seed, plant, tally)).empty()) ++seed;
  REQUIRE(!verdict.empty());
  CHECK(simulate(seed, Plant::none, tally).empty());
  fmt::print("If {}, seed {} fails: {}\n", name, seed, verdict.substr(0, 120));
}

TEST_CASE("A planted flaw is caught in each kind of store", "[plants]") {
  const auto [plant, operation] = GENERATE(table<Plant, const char*>({
      {Plant::value_fragments_not_logged, "composed aggregates over all keys"},
      {Plant::frame_fragments_not_logged, "composed aggregates over all keys"},
      {Plant::set_elements_not_logged, "collections in hopping windows"},
      {Plant::list_chunks_not_logged, "collections in sessions"},
      {Plant::runs_not_logged, "windows of windows' results"},
      {Plant::segments_not_logged, "inner stream join"},
      {Plant::segments_not_logged, "deduplicate"},
      {Plant::queue_blocks_not_logged, "in_time_order"},
      {Plant::list_bounds_not_logged, "a processor with a list store and a map store"},
      {Plant::table_rows_not_logged, "left global join"},
      {Plant::frame_chunks_not_logged, "over a range"},
      {Plant::table_rows_not_logged, "top rows of a table"},
      {Plant::keyed_state_not_logged, "patterns that skip"},
  }));
  CAPTURE(plant, operation);
  const auto verdict_of = [&](unsigned seed, Plant planted) {
    Tally tally;
    OperatorJob job(seed, operation_named(operation));
    return simulate(job, planted, tally);
  };
  std::string verdict;
  unsigned seed = 0;
  while (seed < 2000 && (verdict = verdict_of(seed, plant)).empty()) ++seed;
  REQUIRE(!verdict.empty());
  CHECK(verdict_of(seed, Plant::none).empty());
  fmt::print("In {}, seed {} fails: {}\n", operation, seed, verdict.substr(0, 120));
}

TEST_CASE("A read model shows a disk written before the commit", "[plants]") {
  const auto verdict_of = [](unsigned seed, Plant plant) {
    Tally tally;
    ReadModelJob job(seed);
    return simulate(job, plant, tally);
  };
  // A worker's own checks often notice the flaw first, which says nothing about the job's checks.
  const auto is_from_job = [](const std::string& text) {
    return !text.empty() && !text.starts_with("a worker stopped");
  };
  std::string verdict;
  unsigned seed = 0;
  while (seed < 2000 && !is_from_job(verdict = verdict_of(seed, Plant::disk_written_before_commit))) ++seed;
  REQUIRE(is_from_job(verdict));
  CHECK(verdict_of(seed, Plant::none).empty());
  fmt::print("In a read model, seed {} fails: {}\n", seed, verdict.substr(0, 120));
}

TEST_CASE("A seed gives the same run every time") {
  Tally first;
  Tally second;
  simulate(7, Plant::none, first);
  simulate(7, Plant::none, second);
  CHECK(first == second);
  CHECK(!first.empty());
}

TEST_CASE("A backfill of each operator gives what a live run has given of the same input") {
  for (const Operation& operation : operations()) {
    std::size_t compared = 0;
    for (unsigned seed = 0; seed < 10; ++seed) {
      CAPTURE(operation.name, seed);
      const mr::detail::TopicSizes topics = OperatorJob(seed, operation).topics();
      if (topics.at("a") != topics.at("b")) continue;
      const auto results = [&](bool live) {
        OperatorJob job(seed, operation);
        Harness harness(job.topology(), topics.at("a"));
        for (const auto& [topic, partitions] : topics) harness.log.create(topic, partitions);
        harness.settings = job.random_settings();
        job.put_first(harness.log);
        for (int record = 0; record < 100; ++record) job.put_random(harness.log);
        // A join in a replay waits for all partitions, but a live join waits only for its own. So every partition gets
        // the same final watermark.
        const Number newest = std::ranges::max(job.scenario().inputs, {}, &InputRecord::time).time;
        for (const auto& [topic, partitions] : topics) {
          for (std::int32_t partition = 0; partition < partitions && !(operation.loads_b && topic == "b"); ++partition)
            harness.log.append(topic, {.partition = partition, .watermark = mr::detail::time_at(newest)});
        }
        if (live) {
          for (int hour = 0; hour < 3; ++hour) harness.wait(1h);
        } else {
          harness.settings.input_as_of = harness.clock.now();
          harness.replay();
        }
        return results_of(operation, harness.log.records("out"));
      };
      const Lines expected = results(true);
      REQUIRE(results(false) == expected);
      compared += expected.size();
    }
    CAPTURE(operation.name);
    CHECK(compared > 0);
  }
}
