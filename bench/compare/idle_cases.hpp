#pragma once

#include <string>
#include <vector>

#include "hard_options.hpp"

namespace compare {

std::vector<std::string> idle_case_names();

/// Runs the chosen cases in which a worker has many partitions and little or no input, and prints their table.
void run_idle_cases(const HardOptions& options);

}  // namespace compare
