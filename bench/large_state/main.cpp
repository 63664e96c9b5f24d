// Runs the benchmarks of recovery, memory and joins. It exits with 1 if any engine's results differ from the model's.

#include <fmt/format.h>

#include "../compare/command_line.hpp"
#include "joins.hpp"
#include "memory.hpp"
#include "recovery.hpp"

namespace compare {
namespace {

CommandLine add_recovery(CommandLine& command_line, RecoveryOptions& options) {
  CommandLine command =
      command_line.add_subcommand("recovery", "Times a crash, a restore and a failover, beside Kafka Streams");
  command.add_option("--engines", &options.engines, "The engines to run").comma_separated().one_of(options.engines);
  command.add_option("--keys", &options.keys, "Keys in the state").in_range(1'000, 1'000'000'000);
  command.add_option("--rate", &options.orders_per_second, "Orders a second, once the state is there")
      .in_range(100, 1'000'000);
  command.add_option("--kills", &options.kills, "How many crashes to time").in_range(1, 100);
  command.add_option("--seconds", &options.seconds_between_kills, "How long a worker runs before each kill")
      .in_range(0.1, 600.0);
  return command;
}

CommandLine add_memory(CommandLine& command_line, MemoryOptions& options) {
  CommandLine command =
      command_line.add_subcommand("memory", "Holds millrace's resident memory and disk to its budget");
  command.add_option("--parts", &options.parts, "State beyond the budget, and endless new keys")
      .comma_separated()
      .one_of(options.parts);
  command.add_option("--budget", &options.budget_mib, "The worker's --memory, in MiB").in_range(32, 1 << 20);
  command.add_option("--partitions", &options.input_partitions, "Of the input").in_range(1, 4096);
  command.add_option("--threads", &options.threads, "The worker's --threads").in_range(1, 64);
  command.add_option("--ratio", &options.state_ratio, "The large state's size over the budget").in_range(0.01, 1000.0);
  command.add_option("--key-bytes", &options.key_bytes, "The length of its keys").in_range(18, 10'000);
  command.add_option("--windows", &options.windows, "Windows in the endless input").in_range(3, 100'000);
  command.add_option("--keys", &options.keys_per_window, "New keys in each").in_range(1'000, 100'000'000);
  return command;
}

CommandLine add_joins(CommandLine& command_line, JoinOptions& options) {
  CommandLine command =
      command_line.add_subcommand("joins", "Measures the memory and time of joins with large state, at two sizes");
  command.add_option("--parts", &options.parts, "State beyond the budget, and one key with many rows in two joins")
      .comma_separated()
      .one_of(options.parts);
  command.add_option("--budget", &options.budget_mib, "The worker's --memory, in MiB").in_range(32, 1 << 20);
  command.add_option("--ratio", &options.state_ratio, "The large state's size over the budget").in_range(0.01, 1000.0);
  command.add_option("--rows", &options.rows, "Rows of the one key").in_range(1'000, 1'000'000'000);
  return command;
}

void run(CommandLine& command_line) {
  Setup setup{.commit_interval = std::chrono::milliseconds(100)};
  RecoveryOptions recovery;
  MemoryOptions memory;
  JoinOptions joins;
  bool check_only = false;

  CommandLine recovery_command = add_recovery(command_line, recovery);
  CommandLine memory_command = add_memory(command_line, memory);
  CommandLine joins_command = add_joins(command_line, joins);
  for (CommandLine* command : {&recovery_command, &memory_command, &joins_command}) {
    command->add_modes(check_only);
    command->add_setup(setup);
  }
  command_line.parse();

  setup.prepare(!check_only);
  if (check_only) {
    recovery = {.engines = recovery.engines, .keys = 20'000, .kills = 1, .seconds_between_kills = 0.5};
    memory = {
        .parts = memory.parts, .input_partitions = 4, .state_ratio = 0.3, .windows = 3, .keys_per_window = 10'000};
    joins = {.parts = joins.parts, .budget_mib = 32, .state_ratio = 0.5, .rows = 20'000};
  }
  const auto report = recovery_command.was_chosen() ? measure_recovery(setup, recovery)
                      : memory_command.was_chosen() ? measure_memory(setup, memory)
                                                    : measure_joins(setup, joins);
  fmt::print("{}", check_only ? "Every result equals the model.\n" : '\n' + report);
}

}  // namespace
}  // namespace compare

int main(int argc, char** argv) {
  return compare::driver_main({.usage = "./run bench", .about = "Benchmarks of large state.", .run = compare::run},
                              argc, argv);
}
