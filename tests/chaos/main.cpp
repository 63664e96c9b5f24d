// Inflicts faults on three real workers and their broker, and holds what they write to a plain model.
#include <CLI/CLI.hpp>
#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include "chaos/faults.hpp"
#include "chaos/patterns.hpp"
#include "chaos/stage.hpp"

using namespace std::chrono_literals;
using namespace chaos;

namespace {

struct Options {
  std::size_t faults = all_faults().size();
  std::uint64_t seed = std::random_device()();
  std::string only;
  bool patterns = false;
  Lines worker_flags;
  std::filesystem::path logs = "chaos-logs";
};

void say(const std::string& line) {
  fmt::print("{:%T} {}\n", std::chrono::floor<Milliseconds>(std::chrono::system_clock::now()), line);
  std::fflush(stdout);
}

void require_progress(Stage& stage) {
  if (!stage.workload.advances()) throw std::runtime_error("no new result came for a minute");
}

void inflict_faults(Stage& stage, const Options& options) {
  const std::size_t count = options.faults;
  std::map<std::string, int> done;
  std::size_t number = 0;
  require_progress(stage);
  for (const Fault* fault : choose_faults(count, options.only, stage.random)) {
    say(fmt::format("{}/{} {}", ++number, count, fault->name));
    say("    " + fault->inflict(stage));
    ++done[fault->name];
    // Half of the faults fall on workers that are still recovering from the one before.
    if (stage.one_in(2)) require_progress(stage);
    stage.pause(stage.between(0ms, 500ms));
  }
  fmt::print("\n");
  for (const Fault& fault : all_faults()) fmt::print("{:5} {}\n", done[fault.name], fault.name);
  fmt::print("\n");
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
  Stage stage(options.seed, options.worker_flags + more, logs);
  inflict_faults(stage, options);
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
  say(fmt::format("seed {}: starting a broker and three workers", options.seed));
  try {
    if (passes(options, logs)) {
      std::filesystem::remove_all(logs);
      return 0;
    }
  } catch (const std::exception& error) {
    say(error.what());
  }
  say(fmt::format("FAILED with --faults {} --seed {}. The logs are in {}", options.faults, options.seed,
                  logs.string()));
  return 1;
}

}  // namespace

int main(int argc, char** argv) try {
  Options options;
  CLI::App app("Inflicts faults on three workers and their broker, and counts results lost, doubled and wrong");
  app.add_option("--faults", options.faults, "How many; by default each kind once")->check(CLI::Range(0, 100'000));
  app.add_option("--seed", options.seed, "Fixes the input and the faults, though not their timing");
  app.add_option("--only", options.only, "Takes only the faults that have this text in their names");
  app.add_flag("--patterns", options.patterns,
               "Adds de-duplication, an effect, retries and dead letters, then a replay and a reset");
  app.add_option("worker-flags", options.worker_flags, "After --, more flags for every worker");
  app.add_option("--logs", options.logs, "Where a failed run leaves its logs");
  CLI11_PARSE(app, argc, argv);
  return run_chaos(options);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
