#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "check.hpp"
#include "measurements.hpp"
#include "process.hpp"
#include "setup.hpp"
#include "workloads.hpp"

namespace compare {

/// Is told how many results have come so far.
using OnPoll = std::function<void(std::int64_t results)>;

/// Reads the sink from its start, and returns as soon as the last result is readable. Throws at a wrong result, or if
/// none comes for as long as `patience`.
void await_results(const Setup& setup, const std::string& sink, Process& process, Check check,
                   std::chrono::microseconds timeout, const OnPoll& on_poll = {});

/// Reads all that a stopped engine has committed, since a doubled result may follow the last one awaited.
void check_whole_topic(const Setup& setup, const std::string& sink, Check check);

/// Runs one engine on one job from empty state, and throws unless its results are exactly the model's.
/// The id names its group, topics and directory, and must not start any name on this broker.
Cost run_trial(const Setup& setup, const Workload& workload, const std::string& engine, const std::string& id);

}  // namespace compare
