// The operators that pack records into blocks must not write a changelog record for each.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "support/harness.hpp"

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
