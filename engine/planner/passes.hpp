#pragma once

#include <optional>
#include <span>
#include <string_view>

#include <millrace/engine/planner/plan.hpp>

// The passes that `Plan` runs over a graph, in the order in which it runs them.
namespace millrace::detail {

/// The characters that Kafka allows in a topic's name.
inline constexpr std::string_view name_characters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";

/// Returns the graph with each pattern replaced by a source for every topic that matches, and a merge of those sources.
/// Throws `SetupError` if a pattern is invalid or matches no topic. It is in topic_patterns.cpp.
[[nodiscard]] Graph expand_patterns(const Graph& graph, const PlanOptions& options);

/// Returns the graph without the repartitions that are not needed. The DSL adds one before every input of a node that
/// works by key, because only the topics' partition counts show which are needed. Throws `SetupError` if a repartition
/// that stays cannot carry its values whole. It is in placement.cpp.
[[nodiscard]] Graph place_repartitions(const Graph& graph, const std::optional<TopicSizes>& topics);

/// Returns the graph for a replay with `--from` and `--to`. A filter before each sink passes only the results that lie
/// wholly within the range, and each source's `needed` says which records those results depend on.
///
/// Results are selected at the sinks and not where they are made, because a window that starts before `from` may feed a
/// later window that lies within the range. It is in range_selection.cpp.
[[nodiscard]] Graph select_range(const Graph& graph, const PlanOptions& options);

/// Copies each `Meaning` into the descriptions of the stores that it applies to. Throws `SetupError` if a meaning names
/// a store that the graph lacks, or contradicts another meaning. It is in meaning.cpp.
void assign_meanings(std::span<const Meaning> meanings, Graph& graph);

}  // namespace millrace::detail
