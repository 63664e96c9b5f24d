#pragma once

#include <string>

#include "measurements.hpp"
#include "setup.hpp"
#include "workloads.hpp"

namespace compare {

/// Runs one engine on one job from empty state, and throws unless its results are exactly the model's.
/// The id names its group, topics and directory, and must not start any name on this broker.
Cost run_trial(const Setup& setup, const Workload& workload, const std::string& engine, const std::string& id);

}  // namespace compare
