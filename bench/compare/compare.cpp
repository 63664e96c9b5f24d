// Runs the comparison that docs/benchmarks.md describes. It exits with 1 if any engine's results are not the model's.

#include <algorithm>
#include <cstdio>

#include <fmt/chrono.h>
#include <unistd.h>

#include "options.hpp"
#include "process.hpp"

namespace compare {
namespace {

bool has(const std::vector<std::string>& names, const char* name) { return std::ranges::count(names, name) > 0; }

class Comparison {
 public:
  explicit Comparison(Options options) : options_(std::move(options)) {}

  Measurements measure() {
    Measurements measured;
    for (int run = 0; run < options_.runs; ++run) {
      for (const auto* job : all_jobs) {
        for (const auto* engine : {bare_loop, millrace, kafka_streams}) {
          if (chosen(engine, job)) measured.by_job_and_engine[job][engine].push_back(trial(input_of(job), engine, job));
        }
      }
    }
    if (trials_ == 0) throw std::runtime_error("the bare loop has only the keyed job; add it to --jobs");
    if (options_.memory_input != "none" && chosen(millrace, keyed)) measure_other_length(measured);
    return measured;
  }

 private:
  [[nodiscard]] bool chosen(const char* engine, const char* job) const {
    return has(options_.engines, engine) && has(options_.jobs, job) &&
           (std::string_view(engine) != bare_loop || std::string_view(job) == keyed);
  }

  void measure_other_length(Measurements& measured) {
    const bool longer = options_.memory_input == "tenfold";
    const auto input = produce(longer ? options_.events * 10 : options_.events / 10);
    measured.shorter_input = measured.by_job_and_engine[keyed][millrace];
    for (int run = 0; run < options_.runs; ++run) measured.longer_input.push_back(trial(input, millrace, keyed));
    if (!longer) std::swap(measured.shorter_input, measured.longer_input);
  }

  // The jobs without a join share one.
  const Input& input_of(const std::string& job) {
    const std::string name = job == enriched || job == paid ? job : keyed;
    if (const auto made = inputs_.find(name); made != inputs_.end()) return made->second;
    if (name == keyed) return inputs_[name] = produce(options_.events);
    fmt::print(stderr, "Producing {} events to join ...\n", options_.events);
    const auto produce_sides = job == paid ? produce_orders_and_payments : produce_orders_and_customers;
    return inputs_[name] = produce_sides(options_.setup.brokers, fmt::format("{}-{}", prefix_, job), options_.events,
                                         options_.seed);
  }

  [[nodiscard]] Input produce(std::int64_t events) const {
    fmt::print(stderr, "Producing {} orders ...\n", events);
    return produce_orders(options_.setup.brokers, fmt::format("{}-orders-{}", prefix_, events), events, options_.seed);
  }

  Cost trial(const Input& input, const char* engine, const char* job) {
    fmt::print(stderr, "{:<8} in {:<13} ... ", job, engine);
    const auto cost = run_trial(options_.setup, input, engine, job, fmt::format("{}-{}", prefix_, ++trials_));
    if (options_.check_only) {
      fmt::print(stderr, "equals the model\n");
    } else {
      fmt::print(stderr, "equals the model; {:.0f} ns per event, {:.0f} MB\n", cost.nanoseconds_per_event,
                 cost.peak_megabytes);
    }
    return cost;
  }

  Options options_;
  std::string prefix_ = fmt::format("compare-{}", getpid());
  std::map<std::string, Input> inputs_;
  int trials_ = 0;
};

void run(Options options) {
  if (!options.check_only) options.setup.core = reserve_core(options.broker_pid);
  const auto measured = Comparison(options).measure();
  if (options.check_only) return;
  fmt::print("\n{} events, commits every {}, {} run(s); a figure is the median, with the range of several runs.\n\n{}",
             options.events, options.setup.commit_interval, options.runs, report(measured));
  if (options.quick) fmt::print("\nThe targets are set for a full run: --quick gives only a rough idea.\n");
}

}  // namespace
}  // namespace compare

int main(int argc, char** argv) try {
  const auto parsed = compare::parse_options(argc, argv);
  if (const auto* status = std::get_if<int>(&parsed)) return *status;
  compare::run(std::get<compare::Options>(parsed));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "failed: %s\n", error.what());
  return 1;
}
