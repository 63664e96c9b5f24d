#pragma once

#include <cstdint>
#include <vector>

#include <millrace/engine/io/group.hpp>
#include <millrace/engine/io/topics.hpp>
#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail {

/// Whether one task reads all partitions of a sub-topology's inputs. That is so for files, which make no promise about
/// where keys are, and in a replay for inputs that meet.
[[nodiscard]] bool is_read_whole(Topics& topics, const Subtopology& subtopology, bool live);

[[nodiscard]] std::int32_t count_tasks(Topics& topics, const Subtopology& subtopology, bool live);

[[nodiscard]] std::vector<TaskId> all_tasks(const Plan& plan, Topics& topics, bool live = true);

}  // namespace millrace::detail
