#pragma once

#include <millrace/app/cli/settings.hpp>

namespace millrace::detail {

/// Whether the plan for this graph depends on which topics exist and on how many partitions they have.
[[nodiscard]] bool depends_on_topics(const Graph& graph);

/// Makes the plan for the command in `settings`. If the plan depends on the topics, and there are brokers to ask, the
/// topics are looked up on the cluster. Throws `Error`.
[[nodiscard]] Plan make_plan(const Graph& built, const Settings& settings);

}  // namespace millrace::detail
