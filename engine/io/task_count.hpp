#pragma once

#include <cstdint>
#include <vector>

#include <millrace/engine/io/group.hpp>
#include <millrace/engine/io/topics.hpp>
#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail {

/// Whether a single task reads all partitions of a sub-topology's inputs. That is so for files, because a key may be in
/// any of them. In a replay, it is also so for a sub-topology with several inputs.
[[nodiscard]] bool is_read_whole(Topics& topics, const Subtopology& subtopology, bool live);

[[nodiscard]] std::int32_t count_tasks(Topics& topics, const Subtopology& subtopology, bool live);

[[nodiscard]] std::vector<TaskId> all_tasks(const Plan& plan, Topics& topics, bool live = true);

}  // namespace millrace::detail
