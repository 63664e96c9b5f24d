// Injects faults into three real workers and their brokers, and compares the workers' output with a simple model.
#include <CLI/CLI.hpp>
#include <fmt/ranges.h>

#include "chaos/deployment.hpp"
#include "chaos/fault_report.hpp"
#include "chaos/faults.hpp"
#include "chaos/patterns.hpp"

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

void require_progress(Deployment& deployment) {
  if (!deployment.advances()) throw std::runtime_error("no new result came for a minute");
}

// Waits for a broker that is starting again, and makes it the leader of its partitions again. That may stall results
// too, so it is reported like a fault.
void restore_cluster(Deployment& deployment, FaultReport& report) {
  deployment.cluster->await_in_sync();
  const int moved = deployment.cluster->elect_preferred_leaders();
  if (moved == 0) return;
  report.note(fmt::format("all replicas are in sync, and {} leaders have been handed back", moved));
  require_progress(deployment);
  report.count("leaders handed back", deployment.meter->take());
}

void inflict_faults(Deployment& deployment, const Options& options, FaultReport& report) {
  std::size_t number = 0;
  require_progress(deployment);
  if (deployment.meter) {
    // Discard the stall of the workers' first rebalances, which no fault caused.
    for (const Worker& worker : deployment.workers) report.note(worker.name() + " runs as " + worker.identity());
    deployment.pause(3s);
    require_progress(deployment);
    deployment.meter->take();
  }
  for (const Fault& fault : choose_faults(options.kinds, options.faults, deployment.random)) {
    if (fault.hits_cluster) restore_cluster(deployment, report);
    report.note(fmt::format("{}/{} {}", ++number, options.faults, fault.name));
    report.note("    " + fault.inflict(deployment));
    if (deployment.meter) {
      // Each stall must end before the next fault, or it would be attributed to that fault.
      require_progress(deployment);
      report.count(fault.name, deployment.meter->take());
    } else {
      report.count(fault.name, std::nullopt);
      // Half of the faults hit workers that are still recovering from the previous fault.
      if (deployment.one_in(2)) require_progress(deployment);
      deployment.pause(deployment.between(0ms, 500ms));
    }
  }
  if (deployment.cluster) restore_cluster(deployment, report);
}

// Every run ends on the upgraded version, after at least one rollback, so that the aggregates that the upgrade adds can
// be compared with the model.
void end_upgraded(Deployment& deployment) {
  while (!deployment.upgraded() || deployment.rolls < 2) {
    say(deployment.upgraded() ? "rolling back" : "rolling forward");
    roll(deployment);
  }
  deployment.workload.upgraded();
  deployment.pause(4s);
}

bool passes(const Options& options, const std::filesystem::path& logs) {
  const std::filesystem::path mails = std::filesystem::absolute(logs / "mails.txt");
  const Lines more =
      options.patterns ? pattern_flags(mails) + Lines{"--create-topics", "--effects-from", "beginning"} : Lines();
  Deployment deployment(options.brokers, options.seed, options.worker_flags + more, logs);
  FaultReport report(logs / "faults.log");
  try {
    inflict_faults(deployment, options, report);
  } catch (const std::exception&) {
    report.print_totals();
    throw;
  }
  report.print_totals();
  end_upgraded(deployment);
  const std::size_t records = deployment.workload.end_input();
  const bool complete = deployment.workload.completes();
  if (!complete) say("results are missing, and none has come for a minute");
  std::string problem = options.patterns ? judge_patterns(deployment, mails) : "";
  for (Worker& worker : deployment.workers) worker.terminate();

  const Verdict verdict = deployment.workload.verdict();
  write_file(logs / "verdict.txt", fmt::format("{}\n", fmt::join(verdict.faults, "\n")));
  say(fmt::format("{} faults, {} input records; results: {}", options.faults, records, verdict.summary()));
  if (options.patterns && problem.empty()) problem = repeat_without_effects(deployment, mails);
  if (options.patterns) say(problem.empty() ? "each ticket has had one fate, and no effect has fired amiss" : problem);
  return complete && verdict.clean() && problem.empty();
}

int run_chaos(const Options& options) {
  const std::filesystem::path logs = options.logs / fmt::format("seed-{}", options.seed);
  std::filesystem::remove_all(logs);
  std::filesystem::create_directories(logs);
  say(fmt::format("seed {}: starting {} and three workers", options.seed,
                  options.brokers == 1 ? "a broker" : fmt::format("{} brokers", options.brokers)));
  try {
    if (passes(options, logs)) {
      // On a cluster the logs are kept, because they explain the stalls.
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
