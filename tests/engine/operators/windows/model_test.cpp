// Runs one worker with seeded random inputs and settings, and compares its results with the model. A failure shows its
// seed.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "support/process.hpp"
#include "support/random_job.hpp"

using mr::detail::Emit;
using Kind = RandomJob::Kind;

TEST_CASE("Every output agrees with the model, record by record and across restarts") {
  const Kind kind = GENERATE(Kind::tumbling, Kind::hopping, Kind::session);
  const Emit emit = GENERATE(Emit::final, Emit::on_time, Emit::updates);
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(kind, emit, seed);
    RandomJob job(seed, kind, emit, 1);
    Harness harness(job.topology());
    harness.settings = job.random_settings();
    for (int record = 0; record < 60; ++record) {
      job.put_random(harness.log);
      harness.settle();
      if (job.one_in(10)) harness.crash(job.one_in(3) ? Harness::Disk::lost : Harness::Disk::kept);
    }
    REQUIRE(harness.results() == sorted(job.model.results));
    REQUIRE(harness.late() == sorted(job.model.late));
  }
}

TEST_CASE("A replay agrees with the model under any fetch order and any size of cache") {
  const Kind kind = GENERATE(Kind::tumbling, Kind::hopping, Kind::session);
  const Emit emit = GENERATE(Emit::final, Emit::on_time, Emit::updates);
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(kind, emit, seed);
    RandomJob job(seed, kind, emit, 4);
    Harness harness(job.topology(), job.partitions());
    harness.settings = job.random_settings();
    for (int record = 0; record < 150; ++record) job.put_random(harness.log);
    harness.log.fetch_limit = [&](const std::string&, std::int32_t) { return job.between(0, 4); };
    harness.replay();
    job.model.end();
    REQUIRE(finals(harness.results()) == finals(job.model.results));
    REQUIRE(harness.late() == sorted(job.model.late));
  }
}

TEST_CASE("Windows of many hops agree with the model, though a crash comes at any step of their closing") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    RandomJob job(seed, Kind::long_hopping, Emit::final, 2);
    Harness harness(job.topology(), job.partitions());
    harness.settings = job.random_settings();
    for (int record = 0; record < 150; ++record) {
      job.put_random(harness.log);
      for (std::int64_t steps = job.between(0, 20); steps > 0; --steps) harness.worker().step();
      if (job.one_in(3)) harness.worker().commit();
      if (job.one_in(10)) harness.crash(job.one_in(3) ? Harness::Disk::lost : Harness::Disk::kept);
    }
    job.put_last(harness.log);
    harness.settle();
    Tally tally;
    REQUIRE(job.verdict(harness.log, tally).empty());
    REQUIRE(tally["final results"] > 150);
  }
}
