#pragma once

#include <string_view>

#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail {

/// Those that Kafka allows in a topic's name.
inline constexpr std::string_view name_characters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";

/// Whether the name is that of a topic that an application keeps for itself, or one of the broker's own.
[[nodiscard]] bool is_internal_topic(std::string_view topic);

/// The graph with a source for each topic that a pattern matches, and a merge of those in the pattern's place. Throws
/// `SetupError`.
[[nodiscard]] Graph expand_patterns(const Graph& graph, const PlanOptions& options);

}  // namespace millrace::detail
