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

/// Is called after each poll with the number of results received so far.
using OnPoll = std::function<void(std::int64_t results)>;

/// Reads the sink from its start, and returns as soon as the last expected result has arrived. Throws on a wrong
/// result, or if no result arrives for as long as `timeout`.
void await_results(const Setup& setup, const std::string& sink, Process& process, Check check,
                   std::chrono::microseconds timeout, const OnPoll& on_poll = {});

/// Checks everything that a stopped engine has committed. `await_results` is not enough, because a duplicate may follow
/// the last expected result.
void check_whole_topic(const Setup& setup, const std::string& sink, Check check);

/// Runs one job in one engine from empty state, and throws unless the results are exactly the model's. `id` names the
/// consumer group, the topics and the directory. No existing name on the broker may start with `id`.
Cost run_trial(const Setup& setup, const Workload& workload, const std::string& engine, const std::string& id);

}  // namespace compare
