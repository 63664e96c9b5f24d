#pragma once

#include <string>

#include <millrace/app/cli/settings.hpp>
#include <millrace/engine/metrics/metrics.hpp>

// Each throws `Error`.
namespace millrace::detail {

/// Returns once a signal has come and all is committed.
void run(const Plan& plan, const Settings& settings, const Metrics& metrics);

/// Returns 0, or the number of the signal that cut it short.
[[nodiscard]] int replay(const Plan& plan, const Settings& settings);
/// The same, but its results are dropped and the cost of each operator is printed.
[[nodiscard]] int bench(const Plan& plan, const Settings& settings);

[[nodiscard]] std::string describe(const Plan& plan, const Settings& settings);

// These print what they have found or done on standard output.
void check(const Plan& plan, const Settings& settings);
void schemas(const Plan& plan, const Settings& settings);
void skip(const Plan& plan, const Settings& settings);
void dead_letters(const Plan& plan, const Settings& settings);
void reset(const Plan& plan, const Settings& settings);

void export_state(const Plan& plan, const Settings& settings);
void import_state(const Plan& plan, const Settings& settings);

}  // namespace millrace::detail
