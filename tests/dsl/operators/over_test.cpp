#include <deque>
#include <random>
#include <set>

#include <catch2/generators/catch_generators.hpp>

#include "support/driving.hpp"

namespace {

const mr::SourceOptions<std::int64_t> timed_numbers{.max_delay = 0ms, .idle_timeout = mr::never};

// A polynomial hash of the values. It can merge, but only in the right order.
struct OrderedHash {
  void add(std::int64_t value) { merge({static_cast<std::uint64_t>(value), 31}); }
  void merge(const OrderedHash& later) {
    hash = hash * later.power + later.hash;
    power *= later.power;
  }
  [[nodiscard]] std::uint64_t result() const { return hash; }

  std::uint64_t hash = 0;
  std::uint64_t power = 1;
};

}  // namespace

BOOST_HANA_ADAPT_STRUCT(OrderedHash, hash, power);

TEST_CASE("A long frame holds exactly its records, in order, as it fills, slides and drains") {
  const auto [records, range] =
      GENERATE(table<std::int64_t, std::int64_t>({{300, 1 << 30}, {5000, 1 << 30}, {1 << 30, 9000}, {600, 2000}}));
  CAPTURE(records, range);
  mr::Topology topology;
  topology.stream<std::int64_t>("in", timed_numbers)
      .group_by_key()
      .over(mr::last_records(records).within(mr::Duration(range)))
      .aggregate<OrderedHash>("past")
      .map([](const auto& result) { return result.value; })
      .to("out");
  mr::TestDriver driver(topology);
  std::mt19937 random(1);
  std::deque<std::pair<std::int64_t, std::int64_t>> frame;
  std::vector<std::uint64_t> expected;
  std::int64_t time = 0;
  for (std::int64_t value = 0; value < 12'000; ++value) {
    time += static_cast<std::int64_t>(random() % (value % 5500 == 5499 ? 14'000 : 4));
    driver.input<std::int64_t>("in").pipe("k", value, at(time));
    if (value % 4000 == 3999) driver.restart();
    frame.emplace_back(time, value);
    while (std::ssize(frame) > records || frame.front().first < time - range) frame.pop_front();
    std::uint64_t& hash = expected.emplace_back();
    for (const auto& each : frame) hash = hash * 31 + each.second;
  }
  driver.end_input();
  std::vector<std::uint64_t> found;
  for (const auto& record : driver.read<std::uint64_t>("out")) found.push_back(record.value.value());
  CHECK(found == expected);
}

TEST_CASE("The number of merges for each record hardly grows with the frame") {
  const auto merges_for_each = [](std::int64_t records) {
    std::int64_t merges = 0;
    mr::Topology topology;
    topology.stream<std::int64_t>("in", timed_numbers)
        .flat_map_values([](std::int64_t count) { return std::vector<std::int64_t>(count, 1); })
        .group_by_key()
        .over(mr::last_records(records))
        .aggregate(
            "past", std::int64_t{0}, [](std::int64_t& sum, std::int64_t value) { sum += value; },
            [&](std::int64_t& sum, std::int64_t more) { sum += more, ++merges; })
        .filter([=](const auto& result) { return result.value > records; })
        .to("out");
    mr::TestDriver driver(topology);
    constexpr std::int64_t count = 100'000;
    driver.input<std::int64_t>("in").pipe("k", count, at(0));
    driver.end_input();
    CHECK(driver.store<std::int64_t>("past").at("k") == records);
    return static_cast<double>(merges) / count;
  };
  CHECK(merges_for_each(40) < 7);
  CHECK(merges_for_each(40'000) < 7);
}

TEST_CASE("A key's latest result can be queried until its frame is empty") {
  mr::Topology topology;
  topology.stream<std::int64_t>("in", timed_numbers).group_by_key().over(mr::preceding(10ms)).sum("past").to("out");
  mr::TestDriver driver(topology);
  for (const int time : {1, 5}) driver.input<std::int64_t>("in").pipe("k", time, at(time));
  driver.advance_watermark(ms(15));
  CHECK(driver.store<std::int64_t>("past") == std::map<Text, std::int64_t>{{"k", 6}});
  driver.advance_watermark(ms(16));
  CHECK(driver.store<std::int64_t>("past").empty());
}

TEST_CASE("A record that fails after its peers have been added becomes a dead letter alone") {
  mr::Topology topology;
  topology.stream<std::int64_t>("in", timed_numbers)
      .group_by_key()
      .over(mr::preceding(10ms))
      .sum("past")
      .map([](const auto& result) { return result.record % 2 == 0 ? throw std::runtime_error("even") : result.value; })
      .to("out");
  mr::TestDriver driver(topology, {.on_bad_record = mr::OnBadRecord::dead_letter});
  for (const auto& [value, time] : {std::pair(1, 1), {2, 1}, {5, 1}, {100, 2}, {11, 3}})
    driver.input<std::int64_t>("in").pipe("k", value, at(time));
  driver.end_input();
  CHECK(taken(driver) == Lines{"k=8@1", "k=8@1", "k=19@3"});
  CHECK(driver.read<Text>("in.dlt").size() == 2);
}

TEST_CASE("Only the whole history takes an aggregate that cannot merge") {
  mr::Topology topology;
  const auto keys = topology.stream<Text>("in", timed()).group_by_key();
  const auto append = [](Text& all, const Text& next) { all += next; };
  CHECK_THROWS_WITH(keys.over(mr::last_records(3)).aggregate("few", Text(), append),
                    ContainsSubstring("'few' needs a merge function"));
  CHECK_THROWS_WITH(mr::last_records(0), ContainsSubstring("at least 1"));
  CHECK_THROWS_WITH(mr::preceding(-1ms), ContainsSubstring("range"));
  keys.over(mr::whole_history())
      .aggregate("all", Text(), append)
      .map([](const auto& result) { return result.value; })
      .to("out");
  mr::TestDriver driver(topology);
  for (const int time : {1, 2}) driver.input<Text>("in").pipe("k", std::to_string(time), at(time));
  driver.end_input();
  CHECK(taken(driver) == Lines{"k=1@1", "k=12@2"});
}
