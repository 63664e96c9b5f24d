#pragma once

#include <chrono>
#include <string>

#include <millrace/engine/counters.hpp>
#include <millrace/engine/plan.hpp>

namespace millrace::detail {

/// The lines with which a run or a replay ends: its counts, its speed, and what would have made nothing late.
[[nodiscard]] std::string summarize(const Plan& plan, const Counters& counters, std::chrono::duration<double> took);

}  // namespace millrace::detail
