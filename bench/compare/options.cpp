#include "options.hpp"

#include <algorithm>

namespace compare {
namespace {

void keep_secure_engines(Options& options, bool were_chosen) {
  const auto cannot_log_in = [](const std::string& engine) { return engine != millrace && engine != kafka_streams; };
  if (std::erase_if(options.engines, cannot_log_in) > 0 && were_chosen)
    CommandLine::reject("--engines", "with --secure, only millrace and kafka-streams can run");
}

void require_some_trial(const Options& options) {
  for (const std::string& job : options.jobs) {
    if (std::ranges::any_of(options.engines, [&](const auto& engine) { return job_named(job).runs_in(engine); }))
      return;
  }
  CommandLine::reject("--engines", "none has any of those jobs; docs/benchmark-method.md says which has which");
}

}  // namespace

Options parse_options(CommandLine& command_line) {
  Options options;
  auto& setup = options.setup;
  double commit_seconds = 1;
  double warm_up_seconds = 20;
  bool quick = false;

  command_line.set_footer("./run help lists the other benchmarks.");
  for (const Job& job : all_jobs) options.jobs.emplace_back(job.name);
  command_line.add_option("--jobs", &options.jobs, "The jobs to run")
      .comma_separated()
      .one_of(options.jobs)
      .show_default("all");
  command_line.add_option("--engines", &options.engines, "The engines to run them in, where they have the job")
      .comma_separated()
      .one_of(options.engines);
  command_line.add_option("--events", &options.events, "Records in the input, of both sides for a join")
      .in_range(1'000, 1'000'000'000);
  command_line.add_runs(options.runs);
  command_line
      .add_option("--output", &options.output, "A directory for results.json and chart.svg; build/bench by default")
      .directory_or_new();
  command_line.add_option("--seed", &options.seed, "Decides the events");
  command_line.add_option("--commit-seconds", &commit_seconds, "The commit interval of every engine")
      .in_range(0.1, 60.0);
  command_line.add_option("--warm-up-seconds", &warm_up_seconds, "How long a JVM runs unmeasured first")
      .in_range(0.0, 600.0);
  command_line
      .add_option("--memory-input", &options.memory_input,
                  "The length of a second input, on which millrace's memory should be the same")
      .one_of({"tenth", "tenfold", "none"});
  command_line.add_flag("--secure", setup.secure,
                        "Connect with TLS and SCRAM, which only millrace and kafka-streams do");
  const auto quick_flag =
      command_line.add_flag("--quick", quick, "A rough look: fewer jobs and events, short commits and warm-up");
  command_line.add_modes(options.check_only).excludes(quick_flag);
  command_line.add_setup(setup);
  command_line.parse([&] {
    if (setup.secure) keep_secure_engines(options, command_line.has("--engines"));
    require_some_trial(options);
  });

  if (quick || options.check_only) {
    if (!command_line.has("--events")) options.events = quick ? quick_events : 50'000;
    if (!command_line.has("--commit-seconds")) commit_seconds = 0.5;
    if (!command_line.has("--warm-up-seconds")) warm_up_seconds = quick ? 5 : 0;
    if (!command_line.has("--memory-input")) options.memory_input = "none";
    if (!command_line.has("--runs")) options.runs = 1;
    if (!command_line.has("--engines")) std::erase(options.engines, flink_rocksdb);
    if (!command_line.has("--jobs") && quick) options.jobs = {"keyed", "q1", "q4", "q7"};
  }
  const auto milliseconds = [](double seconds) {
    return std::chrono::round<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
  };
  setup.commit_interval = milliseconds(commit_seconds);
  setup.warm_up = milliseconds(warm_up_seconds);

  return options;
}

}  // namespace compare
