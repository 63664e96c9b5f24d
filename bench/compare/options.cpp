#include "options.hpp"

#include <CLI/CLI.hpp>

namespace compare {

std::variant<Options, int> parse_options(int argc, char** argv) {
  Options options;
  auto& setup = options.setup;
  double commit_seconds = 10;
  double warm_up_seconds = 20;

  CLI::App app("Runs the yardstick jobs in each engine, checks their results, and compares their CPU time and memory.",
               "./run bench compare");
  app.option_defaults()->always_capture_default();
  app.add_option("--jobs", options.jobs, "The jobs to run")->delimiter(',')->check(CLI::IsMember(Options().jobs));
  app.add_option("--engines", options.engines, "The engines to run them in; the bare loop has only the keyed job")
      ->delimiter(',')
      ->check(CLI::IsMember(Options().engines));
  auto* events = app.add_option("--events", options.events, "Records in the input, of both sides for a join");
  events->check(CLI::Range(1'000, 1'000'000'000));
  app.add_option("--runs", options.runs, "How many times to measure each")->check(CLI::Range(1, 100));
  app.add_option("--seed", options.seed, "Decides the orders");
  auto* commit = app.add_option("--commit-seconds", commit_seconds, "Both engines' commit interval");
  commit->check(CLI::Range(0.1, 60.0));
  auto* warm_up = app.add_option("--warm-up-seconds", warm_up_seconds, "How long Kafka Streams runs unmeasured first");
  warm_up->check(CLI::Range(0.0, 600.0));
  auto* memory = app.add_option("--memory-input", options.memory_input,
                                "The length of a second input, on which millrace's memory should be the same");
  memory->check(CLI::IsMember({"tenth", "tenfold", "none"}));
  auto* quick = app.add_flag("--quick", options.quick, "A rough look: fewer events, short commits and warm-up");
  app.add_flag("--check", options.check_only, "Only check the results, on a tiny input")->excludes(quick);

  auto* wiring = app.add_option_group("");  // What ./run supplies, which the help leaves out.
  wiring->add_option("--brokers", setup.brokers);
  wiring->add_option("--broker-pid", options.broker_pid);
  wiring->add_option("--directory", setup.directory);
  wiring->add_option("--peer-command", setup.peer_command);
  const auto* parse_only = wiring->add_flag("--parse-only");

  try {
    app.parse(argc, argv);
    if (!parse_only->empty()) return 0;
    if (wiring->count_all() == 0) throw CLI::ValidationError("This needs a broker: start it with ./run bench compare");
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  }

  if (options.quick || options.check_only) {
    if (events->empty()) options.events = options.quick ? 1'000'000 : 50'000;
    if (commit->empty()) commit_seconds = options.quick ? 2 : 0.5;
    if (warm_up->empty()) warm_up_seconds = options.quick ? 5 : 0;
    if (memory->empty()) options.memory_input = "none";
  }
  const auto milliseconds = [](double seconds) {
    return std::chrono::round<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
  };
  setup.commit_interval = milliseconds(commit_seconds);
  setup.warm_up = milliseconds(warm_up_seconds);
  setup.programs = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  return options;
}

}  // namespace compare
