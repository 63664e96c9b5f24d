#include <algorithm>
#include <cmath>
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/dsl/statistics.hpp>

namespace {

namespace agg = millrace::agg;
using Values = std::vector<double>;

enum class Data { uniform, skewed, constant };

Values make_values(Data data, std::size_t count) {
  std::mt19937_64 random(count);
  Values values(count, 41.7);
  for (double& value : values) {
    const double share = static_cast<double>((random() >> 11) + 1) / 0x1p53;
    if (data == Data::uniform) value = 2000 * share - 1000;
    if (data == Data::skewed) value = std::floor(1 / (share * share * share)) / 8;
  }
  return values;
}

// Spreads the values over this many accumulators, and merges those.
template <class Aggregate, class T>
auto result_of(const Aggregate& aggregate, const std::vector<T>& values, std::size_t parts = 1) {
  const auto function = aggregate.template for_records<int, T>();
  std::vector accumulators(parts, function.initial);
  const millrace::RecordInfo info;
  for (std::size_t index = 0; index < values.size(); ++index)
    function.add(accumulators[index % parts], {info, nullptr, &values[index]});
  auto all = function.initial;
  for (const auto& part : accumulators) function.merge(all, part);
  return function.finish(all);
}

void check_sketches(std::size_t count) {
  const Data data = GENERATE(Data::uniform, Data::skewed, Data::constant);
  CAPTURE(count, data);
  const Values values = make_values(data, count);
  Values ascending = values;
  std::ranges::sort(ascending);
  const std::vector<std::size_t> thousandths{0, 1, 70, 250, 500, 950, 999, 1000};
  Values shares(thousandths.begin(), thousandths.end());
  for (double& share : shares) share /= 1000;
  for (const double error : {0.05, 0.01, 0.001}) {
    const Values found = result_of(agg::quantiles(shares, std::identity(), error), values, 3);
    for (std::size_t index = 0; index < shares.size(); ++index) {
      const double exact = ascending[std::max<std::size_t>((thousandths[index] * count + 999) / 1000, 1) - 1];
      CAPTURE(error, shares[index], exact, found[index]);
      CHECK(std::abs(found[index] - exact) <= error * std::abs(exact));
    }
  }
  const auto distinct = static_cast<double>(std::ranges::unique(ascending).begin() - ascending.begin());
  const auto estimate = static_cast<double>(result_of(agg::approx_count_distinct(), values, 3));
  CAPTURE(distinct, estimate);
  CHECK(std::abs(estimate - distinct) <= (distinct <= 2048 ? 0 : 0.025 * distinct));
}

}  // namespace

TEST_CASE("The sketches stay within their stated errors") {
  check_sketches(GENERATE(1, 2, 10, 100, 2048, 2049, 10'000, 100'000));
}

TEST_CASE("The sketches stay within their stated errors on millions of values", "[slow]") {
  check_sketches(GENERATE(1'000'000, 10'000'000));
}

TEST_CASE("An approximate distinct count has no bias, and a standard error of 0.8%") {
  const std::int64_t count = GENERATE(3000, 45'000, 150'000);
  Values errors;
  std::vector<std::int64_t> values(count);
  for (std::int64_t next = 0; errors.size() < 40;) {
    for (std::int64_t& value : values) value = ++next;
    errors.push_back(static_cast<double>(result_of(agg::approx_count_distinct(), values)) / static_cast<double>(count) -
                     1);
  }
  CAPTURE(count);
  CHECK(std::abs(result_of(agg::mean(), errors)) < 0.004);
  CHECK(result_of(agg::stddev_pop(), errors) < 0.0105);
}

TEST_CASE("Statistics have the same bits in any order and grouping") {
  const auto all =
      agg::all(agg::quantiles({0.1, 0.5, 0.99}), agg::approx_count_distinct(), agg::variance(), agg::stddev_pop());
  Values values = make_values(GENERATE(Data::uniform, Data::skewed), GENERATE(50, 5000));
  const auto expected = result_of(all, values);
  std::mt19937 random(1);
  for (const std::size_t parts : {1, 2, 7, 100}) {
    std::ranges::shuffle(values, random);
    CHECK(result_of(all, values, parts) == expected);
  }
}

TEST_CASE("A variance loses nothing to a large mean") {
  CHECK(result_of(agg::variance(), Values{1e15 + 4, 1e15 + 7, 1e15 + 13, 1e15 + 16}) == 30);
  CHECK(result_of(agg::variance_pop(), std::vector<std::int64_t>{INT64_MAX, INT64_MAX - 2}) == 1);
  CHECK(result_of(agg::stddev(), Values(1000, 0.1)) == 0);
  CHECK(result_of(agg::variance(), Values{3}) == std::nullopt);
  CHECK(std::isnan(result_of(agg::variance_pop(), Values{3, INFINITY})));
  CHECK(std::isnan(result_of(agg::variance_pop(), Values{1e154, 1})));
}

TEST_CASE("Quantiles leave NaN out, and refuse settings that are out of range") {
  CHECK(result_of(agg::quantile(0.5), Values{NAN, 3, -INFINITY, INFINITY, NAN}) == 3);
  CHECK(std::isnan(result_of(agg::quantile(0.5), Values{NAN})));
  CHECK_THROWS_WITH(agg::quantile(95), Catch::Matchers::ContainsSubstring("the 95th percentile is 0.95"));
  CHECK_THROWS_WITH(agg::quantile(0.5, std::identity(), 1), Catch::Matchers::ContainsSubstring("0.01 is 1%"));
}

TEST_CASE("With a condition, an aggregate that has no result for no records gives an optional") {
  const auto is_odd = [](int value) { return value % 2 == 1; };
  const auto all = agg::all(agg::count().where(is_odd), agg::sum().where(is_odd), agg::max().where(is_odd),
                            agg::mean().where(is_odd), agg::all(agg::count(), agg::min()).where(is_odd));
  CHECK(result_of(all, std::vector{2, 4}, 2) == std::tuple(0, 0, std::nullopt, std::nullopt, std::nullopt));
  CHECK(result_of(all, std::vector{2, 3, 8, 5}, 2) == std::tuple(2, 8, 5, 4.0, std::tuple<std::int64_t, int>(2, 3)));
}
