#pragma once

#include <chrono>
#include <string>

#include <millrace/engine/context/counters.hpp>
#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail {

/// A longer `max_delay` would hold results back for too long to be worth advising.
inline constexpr Duration longest_advised_delay = std::chrono::days(30);

/// The lines with which a run or a replay ends: its counts, its speed, and what would have made nothing late.
[[nodiscard]] std::string summarize(const Plan& plan, const Counters& counters, std::chrono::duration<double> took);

}  // namespace millrace::detail
