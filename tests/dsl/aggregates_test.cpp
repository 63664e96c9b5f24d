#include <algorithm>
#include <limits>
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/harness.hpp"

using Catch::Matchers::ContainsSubstring;

namespace {

constexpr std::int64_t largest = std::numeric_limits<std::int64_t>::max();

template <class Accumulator, class T>
auto result_of(std::initializer_list<T> values) {
  Accumulator accumulator;
  for (const T& value : values) accumulator.add(value);
  return accumulator.result();
}

struct Forgetful {
  std::int64_t count = 0;
  std::optional<double> first;
  std::string last;

  void add(const Sample& /*sample*/) { ++count; }
};

}  // namespace

BOOST_HANA_ADAPT_STRUCT(Forgetful, count, last);

TEST_CASE("An accumulator with a member that is not declared is refused") {
  mr::Topology topology;
  CHECK_THROWS_WITH(windows(samples(topology), mr::tumbling(1s)).aggregate<Forgetful>("lossy"),
                    ContainsSubstring("store 'lossy' would lose members of struct Forgetful"));
}

TEST_CASE("Each aggregate gives its result, with a repartition and without") {
  for (const bool rekey : {false, true}) {
    mr::Topology topology;
    const auto windowed = windows(samples(topology, 10ms), mr::tumbling(10ms), rekey);
    windowed.min("min", &Sample::amount).to("min");
    windowed.max("max", &Sample::amount).to("max");
    windowed.mean("mean", &Sample::amount).to("mean");
    const auto append = [](std::vector<std::int64_t>& all, const Sample& sample) { all.push_back(sample.amount); };
    windowed.aggregate("list", std::vector<std::int64_t>(), append).to("list");
    windowed
        .aggregate(
            "odd", 0, [](int& odd, const Sample& sample) { odd += sample.amount % 2 != 0 ? 1 : 0; },
            [](int& odd, int more) { odd += more; })
        .to("odd");
    Harness harness(topology);
    for (const int amount : {7, -2, 5, 4}) harness.put(0, "all", amount + 2, amount);
    harness.replay();
    CHECK(harness.results("min") == Lines{"all[0,10)=-2"});
    CHECK(harness.results("max") == Lines{"all[0,10)=7"});
    CHECK(harness.results("mean") == Lines{"all[0,10)=3.5"});
    CHECK(harness.results("list") == Lines{"all[0,10)=[7,-2,5,4]"});
    CHECK(harness.results("odd") == Lines{"all[0,10)=2"});
  }
}

TEST_CASE("An integer sum may pass beyond 64 bits on its way, but a result that does is an error") {
  mr::Topology topology;
  windows(samples(topology), mr::tumbling(10ms)).sum("sums", &Sample::amount).to("out");
  Harness harness(topology);
  for (const std::int64_t amount : {largest, largest, -largest}) harness.put(0, "A", 1, amount);
  for (const std::int64_t amount : {largest, std::int64_t{1}}) harness.put(0, "B", 11, amount);
  CHECK_THROWS_WITH(harness.replay(), ContainsSubstring("store 'sums', key \"B\"") && ContainsSubstring("overflows"));
  CHECK(harness.results() == Lines{"A[0,10)=9223372036854775807"});
}

TEST_CASE("A floating-point sum is rounded once") {
  using Sum = mr::Sum<double>;
  CHECK(result_of<Sum>({0.1, 0.2}) == 0.3);
  CHECK(result_of<Sum>({2.55, 3.39, -0.94}) == 5);
  CHECK(result_of<Sum>({1e100, 1.0 / 3, -1e100}) == 1.0 / 3);
  CHECK(result_of<Sum>({0x1p53, 1.0, 0x1p-100}) == 0x1p53 + 2);
  CHECK(result_of<Sum>({0x1p53, 1.0}) == 0x1p53);
  CHECK(std::isinf(result_of<Sum>({1.0, std::numeric_limits<double>::infinity()})));
  CHECK_THROWS_WITH(result_of<Sum>({1e308, 1e308}), ContainsSubstring("overflow"));
}

TEST_CASE("A floating-point sum does not depend on order or grouping") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    std::vector<double> values(30);
    for (double& value : values) {
      value = std::ldexp(static_cast<double>(static_cast<std::int64_t>(random()) >> (random() % 60)),
                         static_cast<int>(random() % 80) - 70);
    }
    mr::Sum<double> whole;
    for (const double value : values) whole.add(value);
    std::ranges::shuffle(values, random);
    std::array<mr::Sum<double>, 2> halves;
    for (const double value : values) halves[random() % 2].add(value);
    halves[0].merge(halves[1]);
    REQUIRE(halves[0].result() == whole.result());
  }
}

TEST_CASE("Numbers stay integers while they can, and compare by value") {
  const mr::Number odd = std::int64_t{9007199254740993};
  CHECK(result_of<mr::Sum<mr::Number>>({odd, mr::Number(std::int64_t{2})}) ==
        mr::Number(std::int64_t{9007199254740995}));
  CHECK(result_of<mr::Sum<mr::Number>>({mr::Number(0.5), mr::Number(std::int64_t{2})}) == mr::Number(2.5));
  CHECK(result_of<mr::Max<mr::Number>>({odd, mr::Number(9007199254740992.0)}) == odd);
  CHECK(result_of<mr::Min<mr::Number>>({odd, mr::Number(0.5)}) == mr::Number(0.5));
  CHECK(result_of<mr::Min<double>>({std::nan(""), 2.0, std::nan("")}) == 2);
}
