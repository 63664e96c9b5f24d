#pragma once

#include <string>
#include <vector>

#include "hard_options.hpp"

namespace compare {

std::vector<std::string> backlog_case_names();

/// Runs the chosen cases in which a worker reads a long input, each at every size, and prints their table.
void run_backlog_cases(const HardOptions& options);

}  // namespace compare
