// Runs the benchmarks of recovery, memory and joins. It exits with 1 if any engine's results are not the model's.

#include <cstdio>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "joins.hpp"
#include "memory.hpp"
#include "recovery.hpp"

namespace compare {
namespace {

CLI::App* add_recovery(CLI::App& app, RecoveryOptions& options) {
  auto* command = app.add_subcommand("recovery", "Times a crash, a restore and a failover, beside Kafka Streams");
  command->add_option("--engines", options.engines, "The engines to run")
      ->delimiter(',')
      ->check(CLI::IsMember(RecoveryOptions().engines));
  command->add_option("--keys", options.keys, "Keys in the state")->check(CLI::Range(1'000, 1'000'000'000));
  command->add_option("--rate", options.orders_per_second, "Orders a second, once the state is there")
      ->check(CLI::Range(100, 1'000'000));
  command->add_option("--kills", options.kills, "How many crashes to time")->check(CLI::Range(1, 100));
  command->add_option("--seconds", options.seconds_between_kills, "How long a worker runs before each kill")
      ->check(CLI::Range(0.1, 600.0));
  return command;
}

CLI::App* add_memory(CLI::App& app, MemoryOptions& options) {
  auto* command = app.add_subcommand("memory", "Holds millrace's resident memory and disk to its budget");
  command->add_option("--parts", options.parts, "State beyond the budget, and endless new keys")
      ->delimiter(',')
      ->check(CLI::IsMember(MemoryOptions().parts));
  command->add_option("--budget", options.budget_mib, "The worker's --memory, in MiB")->check(CLI::Range(32, 1 << 20));
  command->add_option("--partitions", options.input_partitions, "Of the input")->check(CLI::Range(1, 4096));
  command->add_option("--threads", options.threads, "The worker's --threads")->check(CLI::Range(1, 64));
  command->add_option("--ratio", options.state_ratio, "The large state's size over the budget")
      ->check(CLI::Range(0.01, 1000.0));
  command->add_option("--key-bytes", options.key_bytes, "The length of its keys")->check(CLI::Range(18, 10'000));
  command->add_option("--windows", options.windows, "Windows in the endless input")->check(CLI::Range(3, 100'000));
  command->add_option("--keys", options.keys_per_window, "New keys in each")->check(CLI::Range(1'000, 100'000'000));
  return command;
}

CLI::App* add_joins(CLI::App& app, JoinOptions& options) {
  auto* command = app.add_subcommand("joins", "Measures the memory and time of joins with large state, at two sizes");
  command->add_option("--parts", options.parts, "State beyond the budget, and one key with many rows in two joins")
      ->delimiter(',')
      ->check(CLI::IsMember(JoinOptions().parts));
  command->add_option("--budget", options.budget_mib, "The worker's --memory, in MiB")->check(CLI::Range(32, 1 << 20));
  command->add_option("--ratio", options.state_ratio, "The large state's size over the budget")
      ->check(CLI::Range(0.01, 1000.0));
  command->add_option("--rows", options.rows, "Rows of the one key")->check(CLI::Range(1'000, 1'000'000'000));
  return command;
}

int run(int argc, char** argv) {
  Setup setup{.commit_interval = std::chrono::milliseconds(100)};
  RecoveryOptions recovery;
  MemoryOptions memory;
  JoinOptions joins;
  bool check_only = false;

  CLI::App app("Benchmarks of large state.", "./run bench");
  app.require_subcommand(1)->option_defaults()->always_capture_default();
  auto* recovery_command = add_recovery(app, recovery);
  auto* memory_command = add_memory(app, memory);
  for (auto* command : {recovery_command, memory_command, add_joins(app, joins)}) {
    command->add_flag("--check", check_only, "Only check the results, on a tiny input");
    setup.add_wiring(*command);
  }
  CLI11_PARSE(app, argc, argv);
  if (setup.parse_only) return 0;

  setup.prepare(!check_only);
  if (check_only) {
    recovery = {.engines = recovery.engines, .keys = 20'000, .kills = 1, .seconds_between_kills = 0.5};
    memory = {
        .parts = memory.parts, .input_partitions = 4, .state_ratio = 0.3, .windows = 3, .keys_per_window = 10'000};
    joins = {.parts = joins.parts, .budget_mib = 32, .state_ratio = 0.5, .rows = 20'000};
  }
  const auto report = recovery_command->parsed() ? measure_recovery(setup, recovery)
                      : memory_command->parsed() ? measure_memory(setup, memory)
                                                 : measure_joins(setup, joins);
  fmt::print("{}", check_only ? "Every result equals the model.\n" : '\n' + report);
  return 0;
}

}  // namespace
}  // namespace compare

int main(int argc, char** argv) try { return compare::run(argc, argv); } catch (const std::exception& error) {
  std::fprintf(stderr, "failed: %s\n", error.what());
  return 1;
}
