// One case for each line of "Deliberate differences" in docs/kafka-streams.md, in its order.
#include <catch2/catch_test_macros.hpp>

#include "differential/trial.hpp"

namespace {

struct Difference {
  std::string rule;
  Trial trial;
  Lines millrace;
  Lines kafka_streams;
};

constexpr std::nullopt_t null = std::nullopt;

// A window's result reads `key=start|sum@time`, and a join's `key=left|right@time`.
std::vector<Difference> differences() {
  const Scenario ten{.span = 10};
  return {
      {"Only a record's own partition can make it late",
       {"tumbling windows after a merge", ten, {{"a", "k", 1, 125}, {"b", "k", 2, 105}}},
       {"k=100|2@109", "k=120|1@129"},
       {"k=120|1@129"}},
      {"A record that is filtered out can make another late",
       {"tumbling windows after a filter", ten, {{"a", "k", 1, 101}, {"a", "k", 0, 125}, {"a", "k", 2, 105}}},
       {"k=100|1@109"},
       {"k=100|3@109"}},
      {"A record behind the grace is late even if its session is open",
       {"session windows", ten, {{"a", "k", 1, 120}, {"a", "k", 2, 115}}},
       {"k=120|1@120"},
       {"k=115|3@120"}},
      {"A record behind the grace is late even if a sliding window of it is open",
       {"sliding windows", ten, {{"a", "k", 1, 120}, {"a", "k", 2, 115}}},
       {"k=110|1@120"},
       {"k=110|3@120", "k=116|1@126"}},
      {"A record behind max_delay is late for a join of streams",
       {"inner stream join", ten, {{"b", "k", 1, 120}, {"a", "x", 2, 120}, {"a", "k", 3, 115}}},
       {"k=late 3|-@115"},
       {"k=3|1@120"}},
      {"A record that comes out unmatched never matches too",
       {"left stream join",
        {.max_delay = 30, .span = 10},
        {{"b", "x", 1, 120}, {"a", "k", 2, 100}, {"b", "k", 3, 105}}},
       {"k=2|3@105"},
       {"k=2|-@100", "k=2|3@105"}},
      {"A table's last offset wins over its highest timestamp",
       {"left stream-table join", {.max_delay = 30}, {{"b", "k", 1, 110}, {"b", "k", 2, 105}, {"a", "k", 3, 120}}},
       {"k=3|2@120"},
       {"k=3|1@120"}},
      {"A record behind its watermark sees the table as of the watermark",
       {"inner stream-table join",
        {},
        {{"b", "k", 1, 100}, {"b", "k", 2, 110}, {"a", "x", 3, 120}, {"a", "k", 4, 105}}},
       {"k=4|2@105"},
       {"k=4|1@105"}},
      {"A row behind its watermark counts from the watermark on",
       {"left stream-table join", {}, {{"b", "x", 1, 120}, {"b", "k", 2, 100}, {"a", "k", 3, 110}}},
       {"k=3|-@110"},
       {"k=3|2@110"}},
      {"A record waits for the table, however far the stream runs ahead",
       {"inner stream-table join", {}, {{"a", "k", 1, 110}, {"a", "x", 2, 120}, {"b", "k", 3, 100}}},
       {"k=1|3@110"},
       {}},
      {"A group without rows is deleted",
       {"a regrouped table", {}, {{"a", "k", 4, 100}, {"a", "k", null, 101}}},
       {},
       {"1=0"}},
      {"A null key is a bad record for a group",
       {"count", {}, {{"a", null, 1, 100}, {"a", "k", 2, 101}}},
       {"stops"},
       {"k=1"}},
      {"A stream passes over a null value",
       {"branch, merge, rekey and repartition", {}, {{"b", "k", 1, 100}, {"b", "k", null, 101}}},
       {"k=1@100"},
       {"k=-@101", "k=1@100"}},
      {"A window's result is dated by the window's end",
       {"tumbling windows with their own times", ten, {{"a", "k", 1, 103}, {"a", "k", 2, 101}}},
       {"k=100|3@109"},
       {"k=100|3@103"}},
      {"An aggregate's change has the time of the record that caused it",
       {"a count's changes", {}, {{"a", "k", 1, 110}, {"a", "k", 1, 105}}},
       {"k=1@110", "k=2@105"},
       {"k=1@110", "k=2@110"}},
      {"A hopping window may start before 1970",
       {"hopping windows", ten, {{"a", "k", 1, 5}}},
       {"k=-10|1@12", "k=0|1@22"},
       {"k=0|1@22"}},
      {"A sliding window may start before 1970",
       {"sliding windows", ten, {{"a", "k", 1, 5}}},
       {"k=-5|1@5"},
       {"k=0|1@10"}},
      {"A time may be negative", {"tumbling windows", ten, {{"a", "k", 1, -5}}}, {"k=-10|1@-1"}, {"stops"}},
      {"A rate limit passes the first change at once, and goes by the wall clock",
       {"changes limited in rate", {}, {{"a", "k", 1, 1000}, {"a", "k", 2, 3000}, {"a", "k", 3, 5000}}},
       {"k=1@1000", "k=3@5000"},
       {"k=2@3000", "k=3@5000"}},
  };
}

}  // namespace

TEST_CASE("Where the engines differ on purpose, each gives the answer that the manual says") {
  const std::vector<Difference> cases = differences();
  std::vector<Trial> trials(cases.size());
  std::ranges::transform(cases, trials.begin(), &Difference::trial);
  const std::vector<Lines> theirs = ask_kafka_streams(trials);
  for (std::size_t n = 0; n < cases.size(); ++n) {
    INFO(cases[n].rule);
    CHECK(ask_millrace(trials[n]) == cases[n].millrace);
    CHECK(theirs[n] == cases[n].kafka_streams);
    CHECK(cases[n].millrace != cases[n].kafka_streams);
  }
}
