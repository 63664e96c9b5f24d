// Inflicts faults on three real workers and their brokers, and holds what they write to a plain model.
#include <CLI/CLI.hpp>
#include <fmt/ranges.h>

#include "chaos/fault_report.hpp"
#include "chaos/faults.hpp"
#include "chaos/patterns.hpp"
#include "chaos/stage.hpp"

using namespace std::chrono_literals;
using namespace chaos;

namespace {

struct Options {
  int brokers = 1;
  std::size_t faults = 0;
  std::uint64_t seed = std::random_device()();
  std::vector<Fault> kinds;
  bool patterns = false;
  Lines worker_flags;
  std::filesystem::path logs = "chaos-logs";
};

void require_progress(Stage& stage) {
  if (!stage.advances()) throw std::runtime_error("no new result came for a minute");
}

// Waits for a broker that is on its way back, and has it lead its partitions again. That may stall results too, so it
// is reported like a fault.
void restore_cluster(Stage& stage, FaultReport& report) {
  stage.cluster->await_in_sync();
  const int moved = stage.cluster->elect_preferred_leaders();
  if (moved == 0) return;
  report.note(fmt::format("all replicas are in sync, and {} leaders have been handed back", moved));
  require_progress(stage);
  report.count("leaders handed back", stage.meter->take());
}

void inflict_faults(Stage& stage, const Options& options, FaultReport& report) {
  std::size_t number = 0;
  require_progress(stage);
  if (stage.meter) {
    // The workers' first rebalances are no fault's stall.
    for (const Worker& worker : stage.workers) report.note(worker.name() + " runs as " + worker.identity());
    stage.pause(3s);
    require_progress(stage);
    stage.meter->take();
  }
  for (const Fault& fault : choose_faults(options.kinds, options.faults, stage.random)) {
    if (fault.hits_cluster) restore_cluster(stage, report);
    report.note(fmt::format("{}/{} {}", ++number, options.faults, fault.name));
    report.note("    " + fault.inflict(stage));
    if (stage.meter) {
      // Each stall must have ended before the next fault, or it would be put down to that one.
      require_progress(stage);
      report.count(fault.name, stage.meter->take());
    } else {
      report.count(fault.name, std::nullopt);
      // Half of the faults fall on workers that are still recovering from the one before.
      if (stage.one_in(2)) require_progress(stage);
      stage.pause(stage.between(0ms, 500ms));
    }
  }
  if (stage.cluster) restore_cluster(stage, report);
}

// Every run ends on the second edition, after at least one way back, so that what it added can be held to the model.
void end_upgraded(Stage& stage) {
  while (!stage.upgraded() || stage.rolls < 2) {
    say(stage.upgraded() ? "rolling back" : "rolling forward");
    roll(stage);
  }
  stage.workload.upgraded();
  stage.pause(4s);
}

bool passes(const Options& options, const std::filesystem::path& logs) {
  const std::filesystem::path mails = std::filesystem::absolute(logs / "mails.txt");
  const Lines more =
      options.patterns ? pattern_flags(mails) + Lines{"--create-topics", "--effects-from", "beginning"} : Lines();
  Stage stage(options.brokers, options.seed, options.worker_flags + more, logs);
  FaultReport report(logs / "faults.log");
  try {
    inflict_faults(stage, options, report);
  } catch (const std::exception&) {
    report.print_totals();
    throw;
  }
  report.print_totals();
  end_upgraded(stage);
  const std::size_t records = stage.workload.end_input();
  const bool complete = stage.workload.completes();
  if (!complete) say("results are missing, and none has come for a minute");
  std::string amiss = options.patterns ? judge_patterns(stage, mails) : "";
  for (Worker& worker : stage.workers) worker.terminate();

  const Verdict verdict = stage.workload.verdict();
  write_file(logs / "verdict.txt", fmt::format("{}\n", fmt::join(verdict.faults, "\n")));
  say(fmt::format("{} faults, {} input records; results: {}", options.faults, records, verdict.summary()));
  if (options.patterns && amiss.empty()) amiss = repeat_without_effects(stage, mails);
  if (options.patterns) say(amiss.empty() ? "each ticket has had one fate, and no effect has fired amiss" : amiss);
  return complete && verdict.clean() && amiss.empty();
}

int run_chaos(const Options& options) {
  const std::filesystem::path logs = options.logs / fmt::format("seed-{}", options.seed);
  std::filesystem::remove_all(logs);
  std::filesystem::create_directories(logs);
  say(fmt::format("seed {}: starting {} and three workers", options.seed,
                  options.brokers == 1 ? "a broker" : fmt::format("{} brokers", options.brokers)));
  try {
    if (passes(options, logs)) {
      // On a cluster the logs explain the stalls.
      if (options.brokers > 1) {
        say("The logs are in " + logs.string());
      } else {
        std::filesystem::remove_all(logs);
      }
      return 0;
    }
  } catch (const std::exception& error) {
    say(error.what());
  }
  say(fmt::format("FAILED with --brokers {} --faults {} --seed {}. The logs are in {}", options.brokers, options.faults,
                  options.seed, logs.string()));
  return 1;
}

}  // namespace

int main(int argc, char** argv) try {
  Options options;
  std::string only;
  CLI::App app("Inflicts faults on three workers and their brokers, and counts results lost, doubled and wrong");
  app.add_option("--brokers", options.brokers, "With three or more, brokers fail too, and stalls are measured")
      ->check(CLI::IsMember({1, 3, 4, 5}));
  app.add_option("--faults", options.faults, "How many; by default each kind once")->check(CLI::Range(0, 100'000));
  app.add_option("--seed", options.seed, "Fixes the input and the faults, though not their timing");
  app.add_option("--only", only, "Takes only the faults whose names hold one of these texts, as in frozen,moved");
  app.add_flag("--patterns", options.patterns,
               "Adds de-duplication, an effect, retries and dead letters, then a replay and a reset");
  app.add_option("worker-flags", options.worker_flags, "After --, more flags for every worker");
  app.add_option("--logs", options.logs, "Where a failed run, or one on several brokers, leaves its logs");
  CLI11_PARSE(app, argc, argv);
  options.kinds = fault_kinds(options.brokers, only);
  if (app.count("--faults") == 0) options.faults = options.kinds.size();
  return run_chaos(options);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
