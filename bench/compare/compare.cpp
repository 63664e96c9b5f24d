// Runs the comparison that docs/benchmark-method.md describes. It exits with 1 if any engine's results differ from the
// model's.

#include <algorithm>
#include <fstream>

#include <fmt/chrono.h>
#include <unistd.h>

#include "command_line.hpp"
#include "options.hpp"
#include "report.hpp"
#include "trial.hpp"

namespace compare {
namespace {

bool has(const std::vector<std::string>& names, std::string_view name) { return std::ranges::count(names, name) > 0; }

class Comparison {
 public:
  explicit Comparison(Options options) : options_(std::move(options)) {}

  Measurements measure() {
    Measurements measured;
    Workloads workloads(options_.setup.brokers, prefix_, options_.events, options_.seed);
    for (const Job& job : all_jobs) {
      std::vector<std::string> engines = options_.engines;
      std::erase_if(engines, [&](const std::string& engine) { return !job.runs_in(engine); });
      if (engines.empty() || !has(options_.jobs, job.name)) continue;
      const Workload workload = workloads.of(job);
      for (int run = 0; run < options_.runs; ++run) {
        for (const std::string& engine : engines) {
          measured.by_job_and_engine[{std::string(job.name), engine}].push_back(trial(workload, engine));
        }
      }
    }
    if (options_.memory_input != "none" && !measured.of("keyed", millrace).empty()) measure_other_length(measured);
    return measured;
  }

 private:
  void measure_other_length(Measurements& measured) {
    const bool longer = options_.memory_input == "tenfold";
    const Workload workload = Workloads(options_.setup.brokers, prefix_ + "-other",
                                        longer ? options_.events * 10 : options_.events / 10, options_.seed)
                                  .of(job_named("keyed"));
    measured.shorter_input = measured.of("keyed", millrace);
    for (int run = 0; run < options_.runs; ++run) measured.longer_input.push_back(trial(workload, millrace));
    if (!longer) std::swap(measured.shorter_input, measured.longer_input);
  }

  Cost trial(const Workload& workload, const std::string& engine) {
    fmt::print(stderr, "{:<8} in {:<13} ... ", workload.job.name, engine);
    const auto cost = run_trial(options_.setup, workload, engine, fmt::format("{}-{:05}", prefix_, ++trials_));
    if (options_.check_only) {
      fmt::print(stderr, "equals the model's {} results\n", workload.expected.all().size());
    } else {
      fmt::print(stderr, "equals the model; {:.0f} ns per event, {:.0f} MB\n", cost.nanoseconds_per_event,
                 cost.peak_megabytes);
    }
    return cost;
  }

  Options options_;
  std::string prefix_ = fmt::format("compare-{}", getpid());
  int trials_ = 0;
};

void save(const std::filesystem::path& path, const std::string& text) {
  if (!(std::ofstream(path) << text << std::flush)) throw std::runtime_error("could not write " + path.string());
  fmt::print(stderr, "Wrote {}\n", path.string());
}

void run(CommandLine& command_line) {
  Options options = parse_options(command_line);
  options.setup.prepare(!options.check_only);
  if (options.output.empty()) options.output = options.setup.programs.parent_path() / "bench";
  std::filesystem::create_directories(options.output);
  const auto measured = Comparison(options).measure();
  if (options.check_only) return;
  const Setup& setup = options.setup;
  fmt::print(
      "\n{} events, commits every {}, {}, {} run(s). A figure is the median, with the range of several runs.\n\n{}",
      options.events, setup.commit_interval, setup.secure ? "TLS and SCRAM" : "no encryption", options.runs,
      report(measured, setup));
  save(options.output / "results.json",
       fmt::format(R"({{"events":{},"seed":{},"commit_ms":{},"secure":{},"warm_up_ms":{},"trials":{}}})"
                   "\n",
                   options.events, options.seed, setup.commit_interval.count(), setup.secure, setup.warm_up.count(),
                   to_json(measured)));
  save(options.output / "chart.svg", chart(measured));
  if (options.events <= quick_events)
    fmt::print("\nThe targets are set for a longer input: this gives only a rough idea.\n");
}

}  // namespace
}  // namespace compare

int main(int argc, char** argv) {
  return compare::driver_main(
      {.usage = "./run bench compare",
       .about = "Runs jobs in each engine, checks their results, and compares their CPU time and memory.",
       .run = compare::run},
      argc, argv);
}
