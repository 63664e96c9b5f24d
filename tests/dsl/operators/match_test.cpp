#include "support/driving.hpp"

namespace {

using Letters = mr::Pattern<Text>;

auto letter(char first) {
  return [first](const Text& value) { return value.front() == first; };
}

Text spelled(const mr::Match<Text>& match) {
  Text text;
  for (const auto& [step, values] : match.steps) {
    for (const Text& value : values) text += value;
  }
  return text;
}

// Gives one key the values at the times 1, 2, 3 and so on. Returns the matches, and then those that have timed out.
Lines matches_of(const Letters& pattern, const Lines& values) {
  mr::Topology topology;
  const auto matches = topology.stream<Text>("in", timed()).group_by_key().match("matches", pattern);
  matches.map(spelled).to("out");
  matches.timed_out().map(spelled).to("timeouts");
  mr::TestDriver driver(topology);
  for (int time = 0; const Text& value : values) driver.input<Text>("in").pipe("k", value, at(++time));
  driver.end_input();
  Lines lines = taken(driver);
  for (const Text& line : taken(driver, "timeouts")) lines.push_back("timeout " + line);
  return lines;
}

}  // namespace

TEST_CASE("A match has the time of the record or the deadline that settles it") {
  const Letters first("a", letter('a'));
  CHECK(matches_of(first.followed_by("b", letter('b')).within(3ms), {"a1", "a2", "x", "b1"}) ==
        Lines{"k=a2b1@4", "timeout k=a1@4"});
  CHECK(matches_of(first.not_followed_by("b", letter('b')).within(2ms), {"a1", "b1", "a2", "x", "b2"}) ==
        Lines{"k=a2@5"});
  CHECK(matches_of(first.not_next("b", letter('b')), {"a1", "b1", "a2", "x"}) == Lines{"k=a2@4"});

  const auto same_digit = [](const Text& value, const mr::MatchSoFar<Text>& match) {
    return value == "b" + match["a"].back().substr(1);
  };
  const Letters paired = first.followed_by("b", same_digit).within(5ms);
  CHECK(matches_of(paired, {"a1", "a2", "b2"}) == Lines{"k=a2b2@3", "timeout k=a1@6"});
  CHECK(matches_of(paired.skip_past_last(), {"a1", "a2", "b2"}) == Lines{"k=a2b2@6", "timeout k=a1@6"});
}

TEST_CASE("Of the matches that start and end together, skipping keeps the longest") {
  const Letters pattern = Letters("a", letter('a')).one_or_more().followed_by("b", letter('b')).within(9ms);
  CHECK(matches_of(pattern, {"a1", "a2", "b1"}) ==
        Lines{"k=a1a2b1@3", "k=a1b1@3", "k=a2b1@3", "timeout k=a1a2@10", "timeout k=a2@11"});
  CHECK(matches_of(pattern.skip_past_last(), {"a1", "a2", "b1"}) == Lines{"k=a1a2b1@3"});
}

TEST_CASE("Too many partial matches are an error that names the key") {
  const Letters pattern = Letters("a", letter('a')).followed_by("b", letter('b'));
  CHECK(matches_of(pattern.max_partial_matches(3), {"a1", "a2", "a3", "b1"}).size() == 3);
  CHECK_THROWS_WITH(matches_of(pattern.max_partial_matches(2), {"a1", "a2", "a3", "b1"}),
                    ContainsSubstring(R"(pattern 'matches' has 3 partial matches for key "k")"));
  const Letters endless = Letters("b", letter('b')).next("a", letter('a')).times(1000).max_partial_matches(1);
  Lines values(300, "a");
  values.front() = "b";
  CHECK_THROWS_WITH(matches_of(endless, values), ContainsSubstring("which hold 200 records"));
}

TEST_CASE("A key's partial matches can be queried") {
  mr::Topology topology;
  topology.stream<Text>("in", timed())
      .group_by_key()
      .match("matches", Letters("a", letter('a')).times(2).next("b", letter('b')))
      .to("out");
  mr::TestDriver driver(topology);
  for (const int time : {1, 2}) driver.input<Text>("in").pipe("k", "a" + std::to_string(time), at(time));
  driver.advance_watermark(ms(3));
  const auto partial = driver.store<std::vector<mr::Match<Text>>>("matches").at("k");
  REQUIRE(partial.size() == 2);
  CHECK(partial[0]["a"] == Lines{"a1", "a2"});
  CHECK(partial[1]["a"] == Lines{"a2"});
  CHECK(partial[1]["b"].empty());
  CHECK_THROWS_WITH(partial[1]["c"], ContainsSubstring("no step named 'c'"));
}

TEST_CASE("A pattern that cannot work is refused, with the step and the cause") {
  const Letters first("a");
  for (const auto& [pattern, cause] :
       std::vector<std::pair<Letters, Text>>{{first.next("a"), "'a' has the name of an earlier step"},
                                             {first.times(0), "1 <= least <= most"},
                                             {first.not_next("b").times(2), "'b' must not occur, so it can be neither"},
                                             {first.optional().not_next("b"), "cannot follow an optional step"},
                                             {first.consecutive(), "is not repeated"},
                                             {first.one_or_more().greedy(), "a required step must follow"},
                                             {first.not_followed_by("b"), "needs within()"},
                                             {first.next("b").within(0ms), "within()"},
                                             {first.next("b").skip_to_first("c"), "cannot skip to 'c'"},
                                             {first.one_or_more().next("b").skip_past_last(), "could wait for ever"}}) {
    CHECK_THROWS_WITH(matches_of(pattern, {}), ContainsSubstring(cause));
  }
}

TEST_CASE("At the end of the input, thousands of one key's partial matches all reach their deadlines") {
  const Letters unpaid = Letters("a", letter('a')).not_followed_by("b", letter('b')).within(1h);
  CHECK(matches_of(unpaid, Lines(1500, "a")).size() == 1500);
}

TEST_CASE("A condition that asks for a value which no step has taken fails with a message") {
  const auto repeats = [](const Text& value, const mr::MatchSoFar<Text>& match) { return value == match["a"].back(); };
  CHECK_THROWS_WITH(matches_of(Letters("a", letter('a')).optional().next("b", repeats), {"b"}),
                    ContainsSubstring("step 'a', which has taken 0 so far"));
}

TEST_CASE("A second within() or times() is refused, since it would replace the first") {
  CHECK_THROWS_WITH(Letters("a").within(1s).next("b").within(2s), ContainsSubstring("only one within()"));
  CHECK_THROWS_WITH(Letters("a").times(2).times(3), ContainsSubstring("already repeated"));
}
