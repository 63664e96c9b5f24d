#pragma once

#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail {

/// The graph without the repartitions that are not needed. The DSL puts one before every input of a node that goes by
/// key, as only the numbers of partitions can tell. Throws `SetupError` if one that stays cannot carry its values
/// whole.
[[nodiscard]] Graph place_repartitions(const Graph& graph, const std::optional<TopicSizes>& topics);

}  // namespace millrace::detail
