#include <millrace/engine/query/snapshot_registry.hpp>

#include <millrace/state/state_backend.hpp>

namespace millrace::detail {

const TaskSnapshot::Index* TaskSnapshot::index_of(std::size_t node) const {
  const std::scoped_lock lock(mutex_);
  const auto found = indexes_.find(node);
  return found != indexes_.end() ? found->second.get() : nullptr;
}

const TaskSnapshot::Index& TaskSnapshot::keep_index(std::size_t node, std::unique_ptr<const Index> index) const {
  const std::scoped_lock lock(mutex_);
  return *indexes_.insert({node, std::move(index)}).first->second;
}

void SnapshotRegistry::on_committed_state(TaskId task, StateBackend& backend, const TaskWatermarks& watermarks) {
  replace(task, std::make_shared<TaskSnapshot>(backend.snapshot(), watermarks));
}

// The swap leaves the old snapshot in the parameter, so that it is destroyed after the lock is released.
void SnapshotRegistry::replace(TaskId task, std::shared_ptr<const TaskSnapshot> snapshot) {
  const std::scoped_lock lock(mutex_);
  snapshots_[task].swap(snapshot);
}

std::shared_ptr<const TaskSnapshot> SnapshotRegistry::snapshot_of(TaskId task) const {
  const std::scoped_lock lock(mutex_);
  const auto found = snapshots_.find(task);
  return found != snapshots_.end() ? found->second : nullptr;
}

std::vector<TaskId> SnapshotRegistry::tasks() const {
  const std::scoped_lock lock(mutex_);
  std::vector<TaskId> running;
  for (const auto& [task, snapshot] : snapshots_) {
    if (snapshot) running.push_back(task);
  }
  return running;
}

}  // namespace millrace::detail
