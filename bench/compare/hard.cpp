// Runs the hard cases that docs/benchmark-method.md describes.

#include <cstdio>

#include <CLI/CLI.hpp>

#include "backlog_cases.hpp"
#include "idle_cases.hpp"
#include "slow_link.hpp"

namespace compare {
namespace {

using namespace std::chrono_literals;

int run(int argc, char** argv) {
  HardOptions options{.setup = {.commit_interval = 10s, .warm_up = 20s}, .cases = backlog_case_names()};
  std::ranges::copy(idle_case_names(), std::back_inserter(options.cases));
  options.cases.emplace_back(slow_link_name);
  auto idle_seconds = options.idle_time.count();

  CLI::App app("Measures the hard cases: long inputs at two sizes, idle workers, and a slow link.", "./run bench hard");
  app.option_defaults()->always_capture_default();
  app.add_option("--cases", options.cases, "The cases to run")->delimiter(',')->check(CLI::IsMember(options.cases));
  app.add_option("--divisors", options.divisors, "What the size of each long input is divided by")
      ->delimiter(',')
      ->check(CLI::Range(1, 10'000));
  app.add_option("--idle-seconds", idle_seconds, "For how long the idle and trickle cases are measured")
      ->check(CLI::Range(1, 3600));
  app.add_option("--runs", options.runs, "How many times to measure each")->check(CLI::Range(1, 100));
  app.add_flag("--check", options.check_only, "Only check the results, on a tiny input");
  options.setup.add_wiring(app);
  CLI11_PARSE(app, argc, argv);
  if (options.setup.parse_only) return 0;
  options.setup.prepare(!options.check_only);
  options.idle_time = std::chrono::seconds(idle_seconds);
  if (options.check_only) {
    options.divisors = {1000};
    options.idle_time = 1s;
    options.setup.commit_interval = 500ms;
    options.setup.warm_up = 0s;
  }

  run_backlog_cases(options);
  run_idle_cases(options);
  run_slow_link(options);
  return 0;
}

}  // namespace
}  // namespace compare

int main(int argc, char** argv) try { return compare::run(argc, argv); } catch (const std::exception& error) {
  std::fprintf(stderr, "failed: %s\n", error.what());
  return 1;
}
