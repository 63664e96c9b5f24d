// Runs the hard cases that docs/benchmark-method.md describes.

#include <algorithm>
#include <iterator>

#include "backlog_cases.hpp"
#include "command_line.hpp"
#include "idle_cases.hpp"
#include "slow_link.hpp"

namespace compare {
namespace {

using namespace std::chrono_literals;

void run(CommandLine& command_line) {
  HardOptions options{.setup = {.commit_interval = 10s, .warm_up = 20s}, .cases = backlog_case_names()};
  std::ranges::copy(idle_case_names(), std::back_inserter(options.cases));
  options.cases.emplace_back(slow_link_name);
  std::int64_t idle_seconds = options.idle_time.count();

  command_line.add_option("--cases", &options.cases, "The cases to run").comma_separated().one_of(options.cases);
  command_line.add_option("--divisors", &options.divisors, "What the size of each long input is divided by")
      .comma_separated()
      .in_range(1, 10'000);
  command_line.add_option("--idle-seconds", &idle_seconds, "For how long the idle and trickle cases are measured")
      .in_range(1, 3600);
  command_line.add_option("--baseline", &options.baseline,
                          "The bin folder of another build, to run the long inputs too");
  command_line.add_option("--engines", &options.engines, "The engines to run, in the cases that have a peer")
      .comma_separated()
      .one_of(options.engines);
  command_line.add_runs(options.runs);
  command_line.add_modes(options.check_only);
  command_line.add_setup(options.setup);
  command_line.parse();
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
}

}  // namespace
}  // namespace compare

int main(int argc, char** argv) {
  return compare::driver_main(
      {.usage = "./run bench hard",
       .about = "Measures the hard cases: long inputs at two sizes, idle workers, and a slow link.",
       .run = compare::run},
      argc, argv);
}
