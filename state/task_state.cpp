#include <millrace/state/task_state.hpp>

namespace millrace::detail {

Store& TaskState::open(std::string_view name, char part, const ObjectType& type, Store::Keep keep,
                       std::size_t tail_size) {
  const std::string prefix = prefix_of(name, part);
  for (const auto& store : stores_) {
    if (store->prefix() == prefix) return *store;
  }
  return *stores_.emplace_back(std::make_unique<Store>(prefix, type, backend_, budget_, keep, tail_size));
}

void TaskState::collect(Changes& changes) {
  for (const auto& store : stores_) store->collect(changes);
}

void TaskState::shrink(double share) {
  for (const auto& store : stores_) store->shrink(share);
}

void TaskState::set_savepoint() {
  for (const auto& store : stores_) store->set_savepoint();
}

void TaskState::release() {
  for (const auto& store : stores_) store->release();
}

void TaskState::undo() {
  for (const auto& store : stores_) store->undo();
}

}  // namespace millrace::detail
