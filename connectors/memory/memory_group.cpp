#include <millrace/connectors/memory/memory_group.hpp>

#include <algorithm>

namespace millrace::detail {

MemoryGroup::MemberId MemoryGroup::join(const std::string& name) { return members_[name].id = ++joins_; }

bool MemoryGroup::has(const std::string& name, MemberId id) const {
  const auto member = members_.find(name);
  return member != members_.end() && member->second.id == id;
}

bool MemoryGroup::is_for_another(TaskId task, const std::string& name) const {
  const auto preferred = preferred_owners_.find(task);
  return preferred != preferred_owners_.end() && preferred->second != name && members_.contains(preferred->second);
}

const std::set<TaskId>& MemoryGroup::claim(const std::string& name, const std::vector<TaskId>& tasks) {
  std::set<TaskId>& own = members_.at(name).tasks;
  for (const TaskId task : tasks) {
    const auto holds_it = [&](const auto& member) { return member.second.tasks.contains(task); };
    if (!is_for_another(task, name) && std::ranges::none_of(members_, holds_it)) own.insert(task);
  }
  return own;
}

std::vector<TaskId> MemoryGroup::tasks_to_revoke(const std::string& name) const {
  std::vector<TaskId> tasks;
  std::ranges::copy_if(members_.at(name).tasks, std::back_inserter(tasks),
                       [&](TaskId task) { return is_for_another(task, name); });
  return tasks;
}

void MemoryGroup::release(const std::string& name, const std::vector<TaskId>& tasks) {
  for (const TaskId task : tasks) members_.at(name).tasks.erase(task);
}

}  // namespace millrace::detail
