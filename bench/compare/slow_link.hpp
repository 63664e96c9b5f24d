#pragma once

#include "hard_options.hpp"

namespace compare {

inline constexpr const char* slow_link_name = "slow-link";

/// If that case was chosen, times a new application's start through a proxy that adds latency, and prints its table.
void run_slow_link(const HardOptions& options);

}  // namespace compare
