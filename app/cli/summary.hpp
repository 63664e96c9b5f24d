#pragma once

#include <chrono>
#include <string>

#include <millrace/engine/context/counters.hpp>
#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail {

/// The longest `max_delay` that a message recommends. A longer one would hold results back for too long.
inline constexpr Duration longest_advised_delay = std::chrono::days(30);

/// Returns the lines that are printed at the end of a run or a replay: the counts, the speed, and for each source with
/// late records the `max_delay` that would have kept them.
[[nodiscard]] std::string summarize(const Plan& plan, const Counters& counters, std::chrono::duration<double> took);

}  // namespace millrace::detail
