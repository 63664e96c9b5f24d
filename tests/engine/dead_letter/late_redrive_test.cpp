#include <stdexcept>
#include <utility>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/harness.hpp"

TEST_CASE("A dead letter that is late when it is sent back reaches late(), from beyond a repartition or a queue") {
  const auto [rekey, ordered] = GENERATE(std::pair(true, false), std::pair(false, true), std::pair(true, true));
  const bool late_fails_once = GENERATE(false, true);
  CAPTURE(rekey, ordered, late_fails_once);
  bool broken = true;
  bool late_is_broken = late_fails_once;
  mr::Topology topology;
  const Samples all = samples(topology);
  const auto grouped = rekey ? all.group_by([](const Sample&) { return std::string("all"); }) : all.group_by_key();
  const auto windowed = (ordered ? grouped.in_time_order() : grouped).window(mr::tumbling(10ms));
  const auto add = [&](std::int64_t& count, const Sample& sample) {
    if (broken && sample.key == "B") throw std::runtime_error("a bug");
    ++count;
  };
  windowed.aggregate("counts", std::int64_t{0}, add).to("out");
  windowed.late()
      .peek([&](const mr::Late<Sample>&) {
        if (late_is_broken) throw std::runtime_error("another bug");
      })
      .to("late");
  Harness harness(topology, 2);
  harness.on_bad_record(mr::OnBadRecord::dead_letter);
  harness.put(0, "A", 1);
  harness.put(1, "B", 2);
  harness.put(0, "A", 15);
  harness.put(1, "C", 15);
  harness.settle();
  const Lines results = harness.results();
  REQUIRE(results.size() == 1);

  broken = false;
  CHECK(harness.resend() == 1);
  harness.settle();
  if (late_fails_once) {
    CHECK(harness.late().empty());
    CHECK_THAT(harness.values("in.dlt").front() + harness.values("in.dlt").back(),
               Catch::Matchers::ContainsSubstring("another bug"));
    late_is_broken = false;
    CHECK(harness.resend() == 1);
    harness.settle();
  }
  CHECK(harness.late() == Lines{"B@2"});
  CHECK(harness.results() == results);
  CHECK(harness.resend() == 0);
  CHECK_THAT(harness.logged(), !Catch::Matchers::ContainsSubstring("dropped late record"));
}

TEST_CASE("A dead letter that is late for a join reaches late_left() in the task that has its key") {
  bool broken = true;
  mr::Topology topology;
  const Samples all = samples(topology);
  const auto side = [&](std::int64_t amount) {
    return all.filter([amount](const Sample& sample) { return sample.amount == amount; });
  };
  const auto both = [&](const Sample& left, const Sample&) {
    if (broken) throw std::runtime_error("a bug");
    return left.key;
  };
  const auto joined = side(1).join("pairs", side(2).rekey(&Sample::key), mr::within(5ms), both);
  joined.to("out");
  joined.late_left().group_by_key().count("lates").to("lates");
  Harness harness(topology, 3);
  harness.on_bad_record(mr::OnBadRecord::dead_letter);
  for (const int amount : {2, 1}) {
    harness.put(2, "A", 1, amount);
    harness.settle();
  }
  for (const int partition : {0, 1, 2}) harness.put(partition, "end", 100, 0);
  harness.put(2, "A", 2, 1);
  harness.settle();
  broken = false;
  CHECK(harness.resend() == 1);
  harness.settle();
  CHECK(harness.values("lates") == Lines{"1", "2"});
  CHECK(harness.values().empty());
}
