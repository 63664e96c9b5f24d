#include "backlog_cases.hpp"

#include <map>

#include <unistd.h>

#include "kafka.hpp"
#include "shaped_input.hpp"
#include "trial.hpp"

namespace compare {
namespace {

using namespace std::chrono_literals;
using enum Shape::Customers;

constexpr Job sprawling{"sprawling", Job::Input::orders, Job::Peers::only_kafka_streams, Job::Updates::all};
constexpr Job distinct{"distinct", Job::Input::orders};

struct Case {
  /// Returns a smaller case, with fewer events and customers over the same range of event time.
  [[nodiscard]] Case divided_by(std::int64_t divisor) const {
    Case smaller = *this;
    smaller.shape.events /= divisor;
    smaller.shape.customers = std::max<std::int64_t>(shape.customers / divisor, 2);
    return smaller;
  }

  std::string name;
  Shape shape;
  const Job* job = &job_named("keyed");
  int input_partitions = partitions;
  std::vector<std::string> own_flags;
};

std::vector<Case> all_cases() {
  const Job* rekeyed = &job_named("rekeyed");
  return {
      {"many-keys", {.events = 50'000'000, .spread = one_order_each, .window = 24h}},
      {"burst", {.spread = one_order_each, .duration = 50s}},
      {"hot-key", {.spread = half_on_one}, rekeyed},
      {"disorder", {.duration = 2h, .disorder = 1h}},
      {"partitions", {}, &job_named("keyed"), 256},
      {"partitions-rekeyed", {}, rekeyed, 256},
      {"long-hopping", {.customers = 500, .duration = 2h, .window = 1h, .hop = 1s}},
      {"distinct",
       {.events = 10'000'000, .spread = one_order_each, .window = 24h, .counts_customers = true},
       &distinct,
       partitions,
       {"--memory", "128MiB"}},
      {"beyond-memory", {.events = 10'000'000, .customers = 10'000'000, .window = 24h, .final = false}, &sprawling}};
}

// Prints the case's rows of the table, and returns millrace's costs.
Runs measure(const HardOptions& options, const Case& hard) {
  Setup setup = options.setup;
  setup.own_flags = hard.own_flags;
  Setup baseline = setup;
  baseline.programs = options.baseline;
  baseline.has_catch_up_interval = false;
  const std::string topic = fmt::format("hard-{}-{}-{}", getpid(), hard.shape.events, hard.name);
  const Workload workload =
      produce_shaped(setup.brokers, topic + "-orders", hard.input_partitions, *hard.job, hard.shape);
  std::map<std::string, Runs> by_engine;
  for (int run = 0; run < options.runs; ++run) {
    for (const std::string& engine : options.engines) {
      if (engine != millrace && hard.job != &sprawling) continue;
      by_engine[engine].push_back(run_trial(setup, workload, engine, fmt::format("{}-{}-{:03}", topic, engine, run)));
    }
    if (!options.baseline.empty() && hard.job != &distinct)
      by_engine["baseline"].push_back(
          run_trial(baseline, workload, millrace, fmt::format("{}-baseline-{:03}", topic, run)));
  }
  for (const auto& [engine, runs] : by_engine) {
    options.print(fmt::format("| {} | {} | {} | {} | {} | {} | {} |\n", hard.name, engine, workload.events,
                              workload.expected.all().size(),
                              median_and_range(figures(runs, &Cost::nanoseconds_per_event), 0),
                              median_and_range(figures(runs, &Cost::wall_seconds), 1),
                              median_and_range(figures(runs, &Cost::peak_megabytes), 0)));
  }
  return by_engine[millrace];
}

std::string ratio_row(std::int64_t events, const Runs& rekeyed, const Runs& keyed) {
  const auto ratio = [&](double Cost::* figure) {
    return median_and_range(ratios(figures(rekeyed, figure), figures(keyed, figure)), 2);
  };
  return fmt::format("| partitions-rekeyed, times partitions | {} | {} | | {} | {} | {} |\n", millrace, events,
                     ratio(&Cost::nanoseconds_per_event), ratio(&Cost::wall_seconds), ratio(&Cost::peak_megabytes));
}

}  // namespace

std::vector<std::string> backlog_case_names() {
  std::vector<std::string> names;
  for (const Case& hard : all_cases()) names.push_back(hard.name);
  return names;
}

void run_backlog_cases(const HardOptions& options) {
  std::vector<Case> cases = all_cases();
  std::erase_if(cases, [&](const Case& hard) { return !options.has(hard.name); });
  if (cases.empty()) return;
  options.print(
      "\n| Case | Engine | Events | Results | CPU ns per event | Wall s | Peak MB |\n|---|---|--:|--:|--:|--:|--:|\n");
  std::map<std::int64_t, Runs> keyed_by_divisor;
  for (Case& hard : cases) {
    if (options.check_only) hard.input_partitions = std::min(hard.input_partitions, 16);
    for (const std::int64_t divisor : options.divisors) {
      const Case sized = hard.divided_by(divisor);
      const Runs runs = measure(options, sized);
      if (hard.name == "partitions") keyed_by_divisor[divisor] = runs;
      if (hard.name == "partitions-rekeyed" && keyed_by_divisor.contains(divisor)) {
        options.print(ratio_row(sized.shape.events, runs, keyed_by_divisor[divisor]));
      }
    }
    options.note_checked(hard.name);
  }
}

}  // namespace compare
