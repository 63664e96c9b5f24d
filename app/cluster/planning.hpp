#pragma once

#include <millrace/app/cli/settings.hpp>

namespace millrace::detail {

/// Whether the plan for this graph depends on which topics there are, and on their partitions.
[[nodiscard]] bool depends_on_topics(const Graph& graph);

/// The plan for a command. Where it must, it asks the cluster about its topics. Throws `Error`.
[[nodiscard]] Plan make_plan(const Graph& graph, const Settings& settings);

}  // namespace millrace::detail
