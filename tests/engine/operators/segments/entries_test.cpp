// The operators that pack records into blocks.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/harness.hpp"

namespace {

// Joins the samples with themselves, or de-duplicates them. `check` sees each result's amount.
mr::Topology remembering(const std::string& job, const std::function<void(std::int64_t)>& check) {
  mr::Topology topology;
  const auto amounts = samples(topology, 1min).map_values(&Sample::amount);
  const auto left = [](std::int64_t amount, std::int64_t /*other*/) { return amount; };
  const auto results =
      job == "join" ? amounts.join("pairs", amounts, mr::within(1s), left)
                    : amounts.deduplicate("seen", 1min, [](std::int64_t amount) { return amount; }, {.same_key = true});
  results.peek([check](std::int64_t amount) { check(amount); }).to("out");
  return topology;
}

}  // namespace

TEST_CASE("Joins, queues, de-duplication and windows of many keys log far fewer entries than they get records") {
  const std::string job = GENERATE("join", "queue", "deduplicate", "windows");
  CAPTURE(job);
  constexpr std::int64_t records = 20'000;
  mr::Topology topology;
  const Samples stream = samples(topology, 1min);
  const auto amounts = stream.map_values(&Sample::amount);
  if (job == "join") amounts.join("pairs", amounts, mr::within(1s), std::plus<std::int64_t>()).to("out");
  if (job == "queue") amounts.in_time_order("order").to("out");
  if (job == "deduplicate") stream.deduplicate("seen", 1min, &Sample::amount, {.same_key = true}).to("out");
  if (job == "windows") windows(stream, mr::tumbling(1h)).count("counts").to("out");
  Harness harness(topology);
  harness.settings.cache_bytes = job == "windows" ? 500'000 : 50'000'000;
  for (std::int64_t number = 0; number < records; ++number) {
    harness.put(0, std::to_string(number), number, number);
    if (number % 1000 == 999) harness.settle();
  }
  harness.crash(Harness::Disk::lost);
  harness.log.append("in", {.watermark = mr::Time(24h)});
  harness.settle();
  CHECK(std::ssize(harness.values()) == records);
  CHECK(std::ssize(harness.log.records("app-in-changelog")) < records / 10);
}

TEST_CASE("Segments that no longer fit in memory after a restart become entries, and no record is lost") {
  const std::string job = GENERATE("join", "deduplicate");
  const auto policy = GENERATE(mr::OnBadRecord::stop, mr::OnBadRecord::dead_letter);
  CAPTURE(job, policy);
  constexpr std::int64_t records = 20'000;
  Harness harness(remembering(job, [](std::int64_t) {}));
  harness.on_bad_record(policy);
  for (std::int64_t number = 0; number < records; ++number) harness.put(0, std::to_string(number), 0, number);
  harness.settle();
  REQUIRE(std::ssize(harness.values()) == records);

  harness.crash(Harness::Disk::lost);
  harness.settings.cache_bytes = 200'000;
  for (std::int64_t number = 0; number < records; ++number) harness.put(0, std::to_string(number), 1, number);
  harness.settle();
  CHECK(std::ssize(harness.values()) == (job == "join" ? 4 * records : records));
  CHECK_THAT(harness.logged(), !Catch::Matchers::ContainsSubstring("may exceed --memory"));
}

TEST_CASE("A record that becomes a dead letter leaves nothing in a segment") {
  const std::string job = GENERATE("join", "deduplicate");
  CAPTURE(job);
  bool is_broken = true;
  Harness harness(remembering(job, [&](std::int64_t amount) {
    if (is_broken && amount % 10 == 0) throw std::runtime_error("a bug");
  }));
  harness.on_bad_record(mr::OnBadRecord::dead_letter);
  spill_early(harness.settings);
  const auto put_all = [&] {
    for (std::int64_t number = 0; number < 100; ++number) harness.put(0, std::to_string(number), 0, number);
    harness.settle();
  };
  put_all();
  CHECK(harness.values().size() == 90);
  is_broken = false;
  put_all();
  // The second copy of a record makes three more pairs, and the first copy makes one.
  CHECK(harness.values().size() == (job == "join" ? 90 + 3 * 90 + 10 : 100));
}
