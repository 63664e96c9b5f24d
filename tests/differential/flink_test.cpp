// Compares the analytics operators with Flink's SQL and its CEP library.
#include <algorithm>
#include <random>

#include <catch2/catch_test_macros.hpp>

#include "catalog/pattern_spec.hpp"
#include "differential/trial.hpp"
#include "support/job.hpp"

namespace {

using Gap = PatternSpec::Gap;
using Step = PatternSpec::Step;

struct RandomInput {
  bool has_late_records = false;
  bool has_deletes = false;
  bool has_equal_times = true;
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
    const auto is_taken = [&](const Input& other) { return other.time == clock - delay; };
    if (!input.has_equal_times && std::ranges::any_of(trial.input, is_taken)) continue;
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

Trial trial_of(const Operation& operation, Scenario scenario,
               const std::vector<std::pair<Number, Number>>& values_and_times) {
  Trial trial{.operation = operation.name, .scenario = std::move(scenario)};
  for (const auto& [value, time] : values_and_times)
    trial.input.push_back({"a", value >= 100 ? "other" : "k", value, time});
  return trial;
}

bool is_timeout(const std::string& line) { return line.find("=timeout:") != std::string::npos; }

bool has_one_length(const PatternSpec& spec) {
  return std::ranges::all_of(spec.steps, [](const Step& step) { return step.least == step.most && !step.is_optional; });
}

// Leaves out the patterns in which the engines differ on purpose. The last test of this file shows each of those cases.
bool means_the_same(const PatternSpec& spec) {
  const mr::Pattern<Number> pattern = spec.pattern();
  for (std::size_t index = 1; index < spec.steps.size(); ++index) {
    const Step& before = spec.steps[index - 1];
    const Step& step = spec.steps[index];
    const bool may_complete = step.least == 1 && !pattern.rules().requires_step_after(index);
    if (step.is_negated && (before.most != 1 || before.is_negated)) return false;
    if (before.is_negated && (step.is_optional || may_complete || step.between == Gap::any)) return false;
    if (before.is_greedy && (before.most != 0 || before.between == Gap::none || before.before == Gap::none))
      return false;
  }
  const auto has_choice = [](const Step& step) { return step.before == Gap::any || step.between == Gap::any; };
  return spec.skip == PatternSpec::Skip::nothing ||
         (has_one_length(spec) && std::ranges::none_of(spec.steps, has_choice));
}

// Moves the timeouts into a list of their own, without repeats.
Lines take_timeouts(Lines& lines) {
  Lines timeouts;
  std::ranges::copy_if(lines, std::back_inserter(timeouts), is_timeout);
  timeouts.erase(std::ranges::unique(timeouts).begin(), timeouts.end());
  std::erase_if(lines, is_timeout);
  return timeouts;
}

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
      {"lag", {.has_equal_times = false}},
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
  std::vector<PatternSpec> specs;
  std::vector<Trial> trials;
  for (Number seed = 0; trials.size() < 100; ++seed) {
    const PatternSpec spec = PatternSpec::random({.span = seed, .other_span = seed % 12}, seed % 2 == 1);
    if (!means_the_same(spec)) continue;
    trials.push_back(random_trial(operation_for(specs.emplace_back(spec)), static_cast<unsigned>(seed),
                                  {.has_late_records = true, .size = 400}));
  }
  const std::vector<Lines> answers = ask_flink(trials);
  std::size_t matches = 0;
  for (std::size_t index = 0; index < trials.size(); ++index) {
    Lines ours = ask_millrace(trials[index], operation_for(specs[index]));
    Lines theirs = answers[index];
    const Lines our_timeouts = take_timeouts(ours);
    Lines their_timeouts = take_timeouts(theirs);
    // Flink also reports a match that has all the records that it needs, and was only waiting for more.
    if (!has_one_length(specs[index]))
      std::erase_if(their_timeouts,
                    [&](const std::string& line) { return !std::ranges::binary_search(our_timeouts, line); });
    const std::string differences = difference("millrace's matches", ours, theirs) +
                                    difference("millrace's timeouts", our_timeouts, their_timeouts);
    CAPTURE(trials[index].operation, differences);
    CHECK(differences.empty());
    matches += ours.size();
  }
  CHECK(matches > 5000);
}

TEST_CASE("Where millrace differs from Flink on purpose, each gives the answer that the manual says") {
  struct Difference {
    const char* what;
    Operation operation;
    /// Each record's value and time. A value of 100 or more has another key.
    std::vector<std::pair<Number, Number>> input;
    Lines ours;
    Lines theirs;
  };
  const auto medians = [](const Scenario& scenario, mr::Topology& topology) {
    scenario.stream(topology, "a")
        .group_by_key()
        .window(mr::tumbling(mr::Duration(scenario.span)))
        .aggregate("medians", mr::agg::quantile(0.5))
        .to_stream()
        .map([](const auto& median) { return std::llround(median.value * 1000); })
        .to("out");
  };
  // A step that takes the values that end in this digit.
  const auto digit = [](Number last, Step step = {}) {
    step.modulus = 10;
    step.remainder = last;
    return step;
  };
  const auto pattern = [](std::vector<Step> steps, PatternSpec::Skip skip = PatternSpec::Skip::nothing) {
    return operation_for({std::move(steps), 50, skip});
  };
  const Step negated{.is_negated = true};
  const Step repeated{.least = 2, .most = 0};
  const std::vector<Difference> differences{
      {"a late record in over()",
       operation_named(std::string("over a range")),
       {{100, 20}, {5, 10}},
       {"other=100:1:100:100:1"},
       {"k=5:1:5:5:1", "other=100:1:100:100:1"}},
      {"lag among equal times",
       operation_named(std::string("lag")),
       {{10, 1}, {20, 1}, {30, 1}},
       {"k=10:-", "k=20:1", "k=30:2"},
       {"k=10:2", "k=20:2", "k=30:2"}},
      {"a quantile between two values",
       {.name = "medians", .build = medians},
       {{1, 1}, {2, 2}},
       {"k=1000"},
       {"k=1500"}},
      {"a negated step after a repeated one",
       pattern({digit(1, repeated), digit(2, negated), digit(3)}),
       {{1, 1}, {2, 2}, {11, 3}, {3, 4}},
       {"k=1:4:a1,a11,c3", "k=timeout:1:3:a1,a11", "k=timeout:3:3:a11"},
       {"k=timeout:3:3:a11"}},
      {"two negated steps",
       pattern({digit(1), digit(2, negated), digit(3, negated)}),
       {{1, 1}, {2, 2}},
       {},
       {"k=1:1:a1"}},
      {"a negated step before an optional last one",
       pattern({digit(1), digit(2, negated), digit(3, {.is_optional = true})}),
       {{1, 1}, {2, 2}},
       {},
       {"k=1:1:a1"}},
      {"a record that fits a negated step and the last one",
       pattern({digit(1), digit(2, negated), {.modulus = 2}}),
       {{1, 1}, {2, 2}},
       {},
       {"k=1:2:a1,c2"}},
      {"a greedy step that is full",
       pattern({digit(1, {.most = 2, .is_greedy = true}), {.modulus = 2, .remainder = 1}}),
       {{1, 1}, {11, 2}, {21, 3}},
       {"k=1:3:a1,a11,b21", "k=timeout:2:3:a11,a21", "k=timeout:3:3:a21"},
       {"k=timeout:2:3:a11,a21", "k=timeout:3:3:a21"}},
      {"a negated step before combinations",
       pattern({{.modulus = 3, .remainder = 1},
                {.modulus = 3, .rises = true, .is_negated = true},
                {.modulus = 3, .remainder = 1, .before = Gap::none, .most = 2, .between = Gap::any},
                {.modulus = 2}}),
       {{7, 2}, {4, 3}, {7, 4}, {2, 5}, {9, 6}},
       {"k=2:5:a7,c4,c7,d2", "k=2:5:a7,c4,d2", "k=3:5:a4,c7,d2", "k=timeout:2:3:a7,c4", "k=timeout:3:4:a4,c7"},
       {"k=2:5:a7,c4,c7,d2", "k=2:5:a7,c4,d2", "k=3:5:a4,c7,d2"}},
      {"skipping among equal starts",
       pattern({{.modulus = 2, .least = 2, .most = 0}, {.modulus = 3, .is_optional = true}},
               PatternSpec::Skip::to_first_of_second),
       {{32, 1}, {63, 2}, {2, 3}, {32, 4}, {66, 5}},
       {"k=1:3:a32,a2", "k=1:4:a32,a2,a32", "k=1:5:a32,a2,a32,a66", "k=1:5:a32,a2,a32,b66"},
       {"k=1:3:a32,a2", "k=1:4:a32,a2,a32", "k=1:5:a32,a2,a32,a66", "k=1:5:a32,a2,b66"}},
      {"timeouts",
       pattern({digit(1), digit(2, {.most = 0})}),
       {{1, 1}, {2, 2}},
       {"k=1:2:a1,b2"},
       {"k=1:2:a1,b2", "k=timeout:1:2:a1,b2"}}};
  std::vector<Trial> trials;
  trials.reserve(differences.size());
  for (const Difference& each : differences) trials.push_back(trial_of(each.operation, {.span = 10}, each.input));
  const std::vector<Lines> answers = ask_flink(trials);
  for (std::size_t index = 0; index < trials.size(); ++index) {
    CAPTURE(differences[index].what);
    CHECK(as_sql_shows(ask_millrace(trials[index], differences[index].operation)) == differences[index].ours);
    CHECK(answers[index] == differences[index].theirs);
  }
}
