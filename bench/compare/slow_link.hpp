#pragma once

#include "hard_options.hpp"

namespace compare {

inline constexpr const char* slow_link_name = "slow-link";

/// Times the start of a new application through a proxy that adds latency, and prints the table. Does nothing unless
/// the user chose this case.
void run_slow_link(const HardOptions& options);

}  // namespace compare
