#pragma once

#include <string>

#include <millrace/app/cli/settings.hpp>
#include <millrace/engine/metrics/metrics.hpp>

// One function for each command of the command line. They all throw `Error`.
namespace millrace::detail {

/// Runs a worker. Returns after SIGINT or SIGTERM, once its work is committed. `plan` was made from `graph`.
void run(const Graph& graph, const Plan& plan, const Settings& settings, const Metrics& metrics);

/// Returns 0, or the number of the signal that interrupted the replay.
[[nodiscard]] int replay(const Plan& plan, const Settings& settings);
/// Works like `replay`, but drops the results and prints the cost of each operator.
[[nodiscard]] int bench(const Plan& plan, const Settings& settings);

[[nodiscard]] std::string describe(const Plan& plan, const Settings& settings);

// These commands print what they have found or done on standard output.
void check(const Plan& plan, const Settings& settings);
void schemas(const Plan& plan, const Settings& settings);
void skip(const Plan& plan, const Settings& settings);
void dead_letters(const Plan& plan, const Settings& settings);
void reset(const Plan& plan, const Settings& settings);
/// `plan` is the graph's plan for the workers. Returns like `replay`.
[[nodiscard]] int reprocess(const Graph& graph, const Plan& plan, const Settings& settings);
/// This command needs no topology, so every program can forget any subject.
void forget(const Settings& settings);

void export_state(const Plan& plan, const Settings& settings);
void import_state(const Plan& plan, const Settings& settings);

}  // namespace millrace::detail
