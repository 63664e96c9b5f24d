#include <cctype>
#include <cstdlib>
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <fmt/format.h>

#include "differential/trial.hpp"
#include "support/job.hpp"

namespace {

/// How far a record may be behind the newest of both topics. Each limit avoids a case of `differences_test.cpp`.
enum class Disorder {
  any,
  /// Any disorder, but on a single partition, so that both engines consider the same records late.
  late_records,
  within_grace,
  within_max_delay,
  /// Within `max_delay`, and also within both bounds of the join.
  within_bounds,
  /// Within `max_delay`, and the rows of each key of `b` are in order.
  ordered_rows,
};

struct Comparison {
  std::string operation;
  /// One letter for each input topic. A capital letter means that the topic has deletes.
  std::string topics;
  Disorder disorder = Disorder::any;
};

std::vector<Comparison> comparisons() {
  return {
      {"filter, map and flat_map", "a"},
      {"branch, merge, rekey and repartition", "ab"},
      {"a processor with a store", "a"},
      {"a table's changes", "A"},
      {"a table filtered, mapped, stored and limited in rate", "A"},
      {"to_table", "A"},
      {"count", "a"},
      {"reduce", "a"},
      {"aggregate", "a"},
      {"an aggregate without a window", "a"},
      {"cogroup", "ab"},
      {"a regrouped table's counts above 0", "A"},
      {"a regrouped table's squares above 0", "A"},
      {"tumbling windows", "a", Disorder::late_records},
      {"tumbling windows after a merge", "ab", Disorder::within_grace},
      {"hopping windows", "a", Disorder::late_records},
      {"session windows", "a", Disorder::within_grace},
      {"sliding windows", "a", Disorder::within_grace},
      {"inner stream join", "ab", Disorder::within_max_delay},
      {"left stream join", "ab", Disorder::within_bounds},
      {"outer stream join", "ab", Disorder::within_bounds},
      {"inner stream-table join", "aB", Disorder::ordered_rows},
      {"left stream-table join", "aB", Disorder::ordered_rows},
      {"inner global join", "aB"},
      {"left global join", "aB"},
      {"inner table join", "AB"},
      {"left table join", "AB"},
      {"outer table join", "AB"},
      {"inner foreign key join", "AB"},
      {"left foreign key join", "AB"},
  };
}

Number most_behind(Disorder disorder, const Scenario& scenario) {
  if (disorder == Disorder::any || disorder == Disorder::late_records) return 60;
  if (disorder == Disorder::within_grace) return scenario.max_delay + scenario.other_span;
  if (disorder == Disorder::within_bounds) return std::min({scenario.max_delay, scenario.span, scenario.other_span});
  return scenario.max_delay;
}

Trial random_trial(const Comparison& comparison, unsigned seed) {
  std::mt19937 random(seed);
  const auto between = [&](Number low, Number high) { return low + static_cast<Number>(random() % (high - low + 1)); };
  Trial trial{.operation = comparison.operation,
              .scenario = {.max_delay = between(0, 8), .span = between(1, 20), .other_span = between(0, 12)},
              .partitions = comparison.disorder == Disorder::late_records ? 1 : 3};
  const Number keys = between(2, 6);
  Number clock = between(1000, 1100);
  Rows newest;
  for (int n = 0; n < 100; ++n) {
    clock += between(0, 19) == 0 ? between(0, 40) : between(0, 2);
    const char letter = comparison.topics[between(0, std::ssize(comparison.topics) - 1)];
    Input record{.topic = letter == 'a' || letter == 'A' ? "a" : "b",
                 .key = std::string(1, static_cast<char>('a' + between(0, keys - 1))),
                 .value = between(0, 99),
                 .time = clock};
    if (std::isupper(letter) != 0 && between(0, 4) == 0) record.value.reset();
    if (between(0, 2) == 0) record.time -= between(0, most_behind(comparison.disorder, trial.scenario));
    if (comparison.disorder == Disorder::ordered_rows && record.topic == "b")
      record.time = newest[*record.key] = std::max(newest[*record.key], record.time);
    trial.input.push_back(record);
  }
  if (operation_named(trial.operation).loads_b) std::ranges::stable_sort(trial.input, std::greater(), &Input::topic);
  return trial;
}

}  // namespace

TEST_CASE("Each operator gives the final results that it gives in Kafka Streams") {
  const char* asked = std::getenv("MILLRACE_DIFFERENTIAL_SEEDS");
  const std::size_t seeds = asked != nullptr ? std::stoul(asked) : 10;
  std::vector<Trial> trials;
  for (std::size_t round = 0; round < seeds; ++round) {
    for (const Comparison& comparison : comparisons())
      trials.push_back(random_trial(comparison, static_cast<unsigned>(trials.size())));
  }

  const std::vector<Lines> theirs = ask_kafka_streams(trials);
  Tally results;
  for (std::size_t seed = 0; seed < trials.size(); ++seed) {
    INFO("seed " << seed << ": " << script_of(trials[seed]));
    const std::string verdict = difference("millrace's results", ask_millrace(trials[seed]), theirs[seed]);
    INFO(verdict);
    CHECK(verdict.empty());
    CHECK(theirs[seed] != Lines{"stops"});
    results[trials[seed].operation] += theirs[seed].size();
  }
  REQUIRE(!results.empty());
  for (const auto& [operation, count] : results) {
    fmt::print("{:6} results of {}\n", count, operation);
    CHECK(count > 0);
  }
}
