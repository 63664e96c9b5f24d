#include <millrace/engine/transfer/new_tasks.hpp>

#include <millrace/engine/recovery/replica.hpp>

namespace millrace::detail {

NewTasks::NewTasks(const Environment& environment, const Subtopology& subtopology)
    : budget_{.limit = environment.settings.cache_bytes / 2} {
  const std::int32_t count = environment.topics.input(subtopology.inputs.front().topic).traits().partitions;
  for (std::int32_t partition = 0; partition < count; ++partition) {
    Task& task = tasks_.emplace_back();
    task.backend = environment.backends.open(task_name(subtopology, partition));
    task.offline = std::make_unique<OfflineState>(environment, partition, *task.backend, budget_);
  }
}

void NewTasks::put(std::int32_t task, std::string key, std::string_view value) {
  constexpr std::size_t most_buffered_bytes = std::size_t{4} << 20;
  constexpr std::size_t bytes_per_node = 128;
  buffered_bytes_ += key.size() + value.size() + bytes_per_node;
  tasks_.at(task).buffered[std::move(key)] = value;
  if (buffered_bytes_ > most_buffered_bytes) write_buffered();
}

std::optional<std::string> NewTasks::get(std::int32_t task, const std::string& key) {
  const std::map<std::string, std::string>& buffered = tasks_.at(task).buffered;
  const auto found = buffered.find(key);
  return found != buffered.end() ? found->second : backend(task).get(key);
}

void NewTasks::write_buffered() {
  for (Task& task : tasks_) {
    Changes changes;
    for (const auto& [key, value] : std::exchange(task.buffered, {})) changes.add(key, value);
    if (changes.size() > 0) task.backend->write(changes);
  }
  buffered_bytes_ = 0;
}

void NewTasks::limit_memory() {
  if (budget_.exceeded()) spill();
}

void NewTasks::spill() {
  write_buffered();
  for (const Task& task : tasks_) {
    Changes changes;
    task.offline->state.collect(changes);
    if (changes.size() > 0) task.backend->write(changes);
    task.offline->state.shrink(0);
  }
}

}  // namespace millrace::detail
