#include "options.hpp"

#include <CLI/CLI.hpp>

namespace compare {
namespace {

void require_some_trial(const Options& options) {
  for (const std::string& job : options.jobs) {
    if (std::ranges::any_of(options.engines, [&](const auto& engine) { return job_named(job).runs_in(engine); }))
      return;
  }
  throw CLI::ValidationError("--engines", "none has any of those jobs; docs/benchmark-method.md says which has which");
}

}  // namespace

std::variant<Options, int> parse_options(int argc, char** argv) {
  Options options;
  auto& setup = options.setup;
  double commit_seconds = 10;
  double warm_up_seconds = 20;
  bool quick = false;

  CLI::App app("Runs jobs in each engine, checks their results, and compares their CPU time and memory.",
               "./run bench compare");
  app.footer("./run help lists the other benchmarks.");
  app.option_defaults()->always_capture_default();
  for (const Job& job : all_jobs) options.jobs.emplace_back(job.name);
  auto* jobs = app.add_option("--jobs", options.jobs, "The jobs to run");
  jobs->delimiter(',')->check(CLI::IsMember(options.jobs))->default_str("all");
  auto* engines = app.add_option("--engines", options.engines, "The engines to run them in, where they have the job")
                      ->delimiter(',')
                      ->check(CLI::IsMember(Options().engines));
  auto* events = app.add_option("--events", options.events, "Records in the input, of both sides for a join");
  events->check(CLI::Range(1'000, 1'000'000'000));
  auto* runs = app.add_option("--runs", options.runs, "How many times to measure each")->check(CLI::Range(1, 100));
  app.add_option("--output", options.output, "A directory for results.json and chart.svg; build/bench by default")
      ->check((CLI::ExistingDirectory | CLI::NonexistentPath).description(""));
  app.add_option("--seed", options.seed, "Decides the events");
  auto* commit = app.add_option("--commit-seconds", commit_seconds, "The peers' commit interval; millrace has a fifth");
  commit->check(CLI::Range(0.1, 60.0));
  auto* warm_up = app.add_option("--warm-up-seconds", warm_up_seconds, "How long a JVM runs unmeasured first");
  warm_up->check(CLI::Range(0.0, 600.0));
  auto* memory = app.add_option("--memory-input", options.memory_input,
                                "The length of a second input, on which millrace's memory should be the same");
  memory->check(CLI::IsMember({"tenth", "tenfold", "none"}));
  auto* quick_flag = app.add_flag("--quick", quick, "A rough look: fewer jobs and events, short commits and warm-up");
  app.add_flag("--check", options.check_only, "Only check the results, on a tiny input")->excludes(quick_flag);

  setup.add_wiring(app);

  try {
    app.parse(argc, argv);
    require_some_trial(options);
    if (setup.parse_only) return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  }

  if (quick || options.check_only) {
    if (events->empty()) options.events = quick ? quick_events : 50'000;
    if (commit->empty()) commit_seconds = quick ? 2 : 0.5;
    if (warm_up->empty()) warm_up_seconds = quick ? 5 : 0;
    if (memory->empty()) options.memory_input = "none";
    if (runs->empty()) options.runs = 1;
    if (engines->empty()) std::erase(options.engines, flink_rocksdb);
    if (jobs->empty() && quick) options.jobs = {"keyed", "q1", "q4", "q7"};
  }
  const auto milliseconds = [](double seconds) {
    return std::chrono::round<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
  };
  setup.commit_interval = milliseconds(commit_seconds);
  setup.warm_up = milliseconds(warm_up_seconds);

  return options;
}

}  // namespace compare
