#pragma once

#include <millrace/engine/planner/plan.hpp>
#include <millrace/engine/recovery/checkpoint.hpp>

// A store that is added to a running application, or that returns to it, has missed the input that was read without it.
namespace millrace::detail {

/// Whether a task with this checkpoint has run without the store since it last had it.
[[nodiscard]] bool has_run_without(const Checkpoint& saved, const std::string& store);

/// Throws `Error` if a store that must hold all rows of a table has missed some. No later record would make up for
/// them.
void check_rows_complete(const Plan& plan, const Checkpoint& saved);

/// The stores of windows and of stream joins whose input passes through a node: its own or, if it writes a repartition
/// topic, all beyond that topic.
[[nodiscard]] std::vector<std::string> windowed_stores_behind(const Plan& plan, std::size_t node);

}  // namespace millrace::detail
