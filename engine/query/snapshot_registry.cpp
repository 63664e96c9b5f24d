#include <millrace/engine/query/snapshot_registry.hpp>

namespace millrace::detail {

const PaneListing* TaskSnapshot::panes(std::size_t node) const {
  const std::scoped_lock lock(mutex_);
  const auto found = panes_.find(node);
  return found != panes_.end() ? &found->second : nullptr;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): it is moved.
const PaneListing& TaskSnapshot::remember(std::size_t node, PaneListing panes) const {
  const std::scoped_lock lock(mutex_);
  return panes_.try_emplace(node, std::move(panes)).first->second;
}

void SnapshotRegistry::Place::show(std::shared_ptr<const TaskSnapshot> view) const {
  const std::scoped_lock lock(snapshots_.mutex_);
  snapshots_.views_[task_].swap(view);
}

std::shared_ptr<const TaskSnapshot> SnapshotRegistry::view(TaskId task) const {
  const std::scoped_lock lock(mutex_);
  const auto found = views_.find(task);
  return found != views_.end() ? found->second : nullptr;
}

std::vector<TaskId> SnapshotRegistry::tasks() const {
  const std::scoped_lock lock(mutex_);
  std::vector<TaskId> shown;
  for (const auto& [task, view] : views_) {
    if (view) shown.push_back(task);
  }
  return shown;
}

}  // namespace millrace::detail
