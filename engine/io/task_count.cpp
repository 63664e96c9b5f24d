#include <millrace/engine/io/task_count.hpp>

namespace millrace::detail {

bool is_read_whole(Topics& topics, const Subtopology& subtopology, bool live) {
  return (!live && subtopology.inputs.size() > 1) || !topics.input(subtopology.inputs.front().topic).traits().is_log;
}

std::int32_t count_tasks(Topics& topics, const Subtopology& subtopology, bool live) {
  return is_read_whole(topics, subtopology, live) ? 1
                                                  : topics.input(subtopology.inputs.front().topic).traits().partitions;
}

std::vector<TaskId> all_tasks(const Plan& plan, Topics& topics, bool live) {
  std::vector<TaskId> tasks;
  for (std::size_t index = 0; index < plan.subtopologies().size(); ++index) {
    const std::int32_t count = count_tasks(topics, plan.subtopologies()[index], live);
    for (std::int32_t partition = 0; partition < count; ++partition) tasks.push_back({index, partition});
  }
  return tasks;
}

}  // namespace millrace::detail
