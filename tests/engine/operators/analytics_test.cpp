// How the analytics operators meet late starts, ranged replays and changed programs.
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/process.hpp"
#include "support/range_replay.hpp"

namespace {

using Catch::Matchers::ContainsSubstring;
using mr::detail::millis;
using mr::detail::time_at;

void put_at(Harness& harness, std::int64_t time, const std::string& key = "A", std::int64_t amount = 1) {
  harness.log.append("in", {key, sample_json(key, time, amount), time_at(time)});
}

std::int64_t time_of_match(const mr::Match<Sample>& match) { return millis(match.start); }

mr::Topology with_each_operator(mr::Duration unit) {
  mr::Topology topology;
  const auto keys = samples(topology).group_by_key();
  keys.over(mr::preceding(10 * unit)).count("recent").map([](const auto& result) { return result.value; }).to("over");
  keys.match("pairs", mr::Pattern<Sample>("one").next("two").within(5 * unit)).map(time_of_match).to("matches");
  keys.window(mr::hopping(20 * unit, 10 * unit)).sum("sums", &Sample::amount).top("top", 1).to("top");
  keys.window(mr::cumulating(30 * unit, 10 * unit)).count("so-far").to("so-far");
  return topology;
}

}  // namespace

TEST_CASE("After a late start, the analytics operators withhold exactly the results that may lack records") {
  Harness harness(with_each_operator(1ms));
  for (std::int64_t time = 0; time <= 50; ++time) put_at(harness, time);
  harness.log.start_offsets[{"in", 0}] = 15;
  harness.settle();
  CHECK(harness.values("over") == Lines(25, "11"));
  CHECK(harness.values("matches").front() == "15");
  CHECK(harness.results("so-far") == Lines{"A[30,40)=10", "A[30,50)=20"});
  const Lines rankings = harness.values("top");
  REQUIRE(rankings.size() == 2);
  CHECK_THAT(rankings.front(), ContainsSubstring(R"("start":"1970-01-01T00:00:00.020Z")") &&
                                   ContainsSubstring(R"([{"key":"A","value":20}])"));
}

TEST_CASE("A silence is not reported if a partition's records of that time are not read") {
  mr::Topology topology;
  samples(topology)
      .group_by(&Sample::key)
      .silent_for("silences", 5ms)
      .map([](const Sample& last) { return millis(last.time); })
      .to("out");
  Harness harness(topology, 2);
  for (const auto& [partition, time] : {std::pair(0, 1), {1, 4}, {0, 7}, {1, 8}, {0, 30}, {1, 30}})
    harness.log.append("in", {"A", sample_json("A", time, 1), time_at(time), {}, partition});
  harness.log.start_offsets[{"in", 1}] = 1;
  harness.settle();
  CHECK(harness.values() == Lines{"8"});
}

TEST_CASE("A replay of a range gives the analytics results that a whole replay has in that range") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const mr::Time start = std::chrono::sys_days(std::chrono::year(2026) / 1 / 1);
    const mr::Time from = start + std::chrono::minutes(200 + random() % 50);
    const mr::Time to = from + std::chrono::minutes(60 + random() % 50);
    const mr::Topology topology = with_each_operator(1min);
    const auto results = [&](bool is_ranged) {
      Harness harness(topology);
      std::mt19937 input(seed);
      for (std::int64_t minute = 0; minute < 500; minute += static_cast<std::int64_t>(input() % 3))
        put_at(harness, millis(start) + minute * 60'000, input() % 2 == 0 ? "A" : "B", minute % 7);
      is_ranged ? void(replay(harness, ranged(topology, from, to))) : harness.replay();
      std::map<std::string, Lines> topics;
      for (const std::string topic : {"over", "matches", "top", "so-far"}) {
        for (const auto& record : harness.log.records(topic)) {
          const bool is_window = record.value.value().starts_with('{');
          const mr::Time begin =
              is_window ? mr::TextRules().time(mr::Json::parse(*record.value)["start"]) : record.timestamp.value();
          if (is_ranged || (begin >= from && record.timestamp < to))
            topics[topic].push_back(record.key.value_or("") + *record.value);
        }
        topics[topic] = sorted(topics[topic]);
        CHECK(!topics[topic].empty());
      }
      return topics;
    };
    CHECK(results(true) == results(false));
  }
}

TEST_CASE("State is refused after a change of a frame, a pattern or the type of a score") {
  const auto build = [](mr::Duration range, std::int64_t repeats, auto score) {
    mr::Topology topology;
    const auto keys = samples(topology).group_by_key();
    keys.over(mr::preceding(range)).count("recent").to("over");
    keys.match("runs", mr::Pattern<Sample>("one").times(repeats).max_partial_matches(range.count())).to("matches");
    keys.count("counts")
        .top("top", 2, [](std::int64_t count) { return static_cast<decltype(score)>(count); })
        .to("top");
    return topology;
  };
  const auto refusal = [&](const mr::Topology& changed, const std::string& text) {
    Harness harness(build(10ms, 2, 0));
    for (const std::int64_t time : {1, 2}) put_at(harness, time);
    harness.settle();
    harness.upgrade(changed);
    CHECK_THROWS_WITH(harness.settle(), ContainsSubstring(text));
  };
  refusal(build(20ms, 2, 0), "within 20ms");
  refusal(build(10ms, 3, 0), "one{3,3}");
  refusal(build(10ms, 2, 0.0), "ranked by f64");
}
