// A division in a callback can produce infinities and NaNs. They must not spoil results that do not depend on them.
#include <limits>

#include <catch2/catch_test_macros.hpp>

#include "support/harness.hpp"

namespace {

// NaN for 0, infinity for 1, and 1 / (amount - 1) for the rest.
double ratio_of(const Sample& sample) {
  return sample.amount == 0 ? std::numeric_limits<double>::quiet_NaN() : 1 / static_cast<double>(sample.amount - 1);
}

}  // namespace

TEST_CASE("A table's sum is finite again once the rows that were not have changed") {
  mr::Topology topology;
  topology.table<Sample>("in")
      .group_by([](const Sample&) { return "all"; })
      .sum("sums", ratio_of)
      .map_values([](double sum) { return std::to_string(sum); })
      .to("out");
  Harness harness(topology);
  const auto sum_after = [&](const std::string& key, std::int64_t amount) {
    harness.put(0, key, 1, amount);
    harness.settle();
    return harness.values().back();
  };
  CHECK(sum_after("A", 1) == "inf");
  CHECK(sum_after("B", 0) == "nan");
  CHECK(sum_after("B", 2) == "inf");
  CHECK(sum_after("A", 3) == "1.500000");
}

TEST_CASE("All NaNs are one distinct value, wherever they come") {
  mr::Topology topology;
  windows(samples(topology), mr::tumbling(10ms)).aggregate("distinct", mr::agg::count_distinct(ratio_of)).to("out");
  Harness harness(topology);
  for (const int amount : {0, 2, 3, 0}) harness.put(0, "A", 1, amount);
  for (const int amount : {2, 0, 3, 2}) harness.put(0, "B", 1, amount);
  harness.replay();
  CHECK(harness.results() == Lines{"A[0,10)=3", "B[0,10)=3"});
}
