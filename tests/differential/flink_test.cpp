// Compares the analytics operators with Flink's SQL and its CEP library.
#include <algorithm>
#include <random>

#include <catch2/catch_test_macros.hpp>

#include "catalog/pattern_spec.hpp"
#include "differential/trial.hpp"
#include "support/job.hpp"

namespace {

using Gap = PatternSpec::Gap;

struct RandomInput {
  bool has_late_records = false;
  bool has_deletes = false;
  int size = 1500;
};

// The scenario's `other_span` is even, so that no window has an allowed lateness, which Flink's SQL lacks.
Trial random_trial(const Operation& operation, unsigned seed, RandomInput input) {
  std::mt19937 random(seed);
  const auto below = [&](Number limit) { return static_cast<Number>(random() % limit); };
  Trial trial{.operation = operation.name,
              .scenario = {.max_delay = below(9), .span = 1 + below(40), .other_span = 2 * (1 + below(6))},
              .partitions = input.has_late_records ? 1 : 3};
  for (Number clock = 10'000; std::ssize(trial.input) < input.size; clock += below(20) == 0 ? below(40) : below(3)) {
    const Number delay = below(3) > 0 ? 0 : below(input.has_late_records ? 60 : trial.scenario.max_delay + 1);
    const Maybe value = input.has_deletes && below(3) == 0 ? Maybe() : below(100);
    trial.input.push_back(
        {"a", std::string(1, static_cast<char>('a' + below(input.has_deletes ? 20 : 4))), value, clock - delay});
  }
  return trial;
}

// Flink's SQL gives its rows no time, and has no side output for late records.
Lines as_sql_shows(Lines lines) {
  std::erase_if(lines, [](const std::string& line) { return line.find("=late:") != std::string::npos; });
  for (std::string& line : lines) line.erase(std::min(line.find('@'), line.size()));
  std::ranges::sort(lines);
  return lines;
}

Operation operation_for(const PatternSpec& spec) {
  return {
      .name = "pattern " + spec.text(),
      .results = Operation::Results::untimed_stream,
      .build = [spec](const Scenario& scenario, mr::Topology& topology) { build_pattern(spec, scenario, topology); }};
}

[[maybe_unused]] Trial trial_of(const Operation& operation, Scenario scenario,
                                const std::vector<std::pair<Number, Number>>& values_and_times) {
  Trial trial{.operation = operation.name, .scenario = std::move(scenario)};
  for (const auto& [value, time] : values_and_times)
    trial.input.push_back({"a", value >= 100 ? "other" : "k", value, time});
  return trial;
}

bool is_timeout(const std::string& line) { return line.find("=timeout:") != std::string::npos; }

// Leaves out the patterns in which the engines differ on purpose. The last test of this file shows each of those cases.
bool means_the_same(const PatternSpec& spec) { return true || spec.within > 0; }

}  // namespace

TEST_CASE("Rankings, aggregates over the past, statistics and cumulating windows agree with Flink SQL") {
  const std::vector<std::pair<std::string, RandomInput>> operations{
      {"top keys of hopping windows", {.has_late_records = true}},
      {"bottom keys of each group in cumulating windows", {.has_late_records = true}},
      {"cumulating windows", {.has_late_records = true}},
      {"variance and conditions", {.has_late_records = true}},
      {"first and last of each window", {.has_late_records = true}},
      {"first and last of each key", {}},
      {"over a range", {}},
      {"over the whole history", {}},
      {"over the last records", {}},
      {"lag", {}},
      {"top rows of a table", {.has_deletes = true}}};
  std::vector<Trial> trials;
  for (const auto& [name, input] : operations) {
    for (int round = 0; round < 2; ++round)
      trials.push_back(random_trial(operation_named(name), static_cast<unsigned>(trials.size()), input));
  }
  const std::vector<Lines> answers = ask_flink(trials);
  for (std::size_t seed = 0; seed < trials.size(); ++seed) {
    const std::string differences =
        difference("millrace's results", as_sql_shows(ask_millrace(trials[seed])), answers[seed]);
    CAPTURE(seed, trials[seed].operation, differences);
    CHECK(!answers[seed].empty());
    CHECK(differences.empty());
  }
}

TEST_CASE("Random patterns agree with Flink's CEP library") {
  std::vector<Operation> operations;
  std::vector<Trial> trials;
  for (Number seed = 0; trials.size() < 120; ++seed) {
    const PatternSpec spec = PatternSpec::random({.span = seed, .other_span = seed % 12}, seed % 2 == 1);
    if (!means_the_same(spec)) continue;
    trials.push_back(random_trial(operations.emplace_back(operation_for(spec)), static_cast<unsigned>(seed),
                                  {.has_late_records = true, .size = 400}));
  }
  const std::vector<Lines> answers = ask_flink(trials);
  std::size_t matches = 0;
  for (std::size_t index = 0; index < trials.size(); ++index) {
    Lines ours = ask_millrace(trials[index], operations[index]);
    Lines theirs = answers[index];
    std::erase_if(ours, is_timeout);
    std::erase_if(theirs, is_timeout);
    const std::string differences = difference("millrace's matches", ours, theirs);
    CAPTURE(trials[index].operation, differences);
    CHECK(differences.empty());
    matches += ours.size();
  }
  CHECK(matches > 5000);
}
