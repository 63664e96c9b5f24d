#include <millrace/state/task_state.hpp>

#include <fmt/format.h>

namespace millrace::detail {

Store& TaskState::open(std::string_view name, char part, const ObjectType& type, Store::Keep keep,
                       std::size_t tail_size) {
  const std::string prefix = prefix_of(name, part);
  for (const auto& store : stores_) {
    if (store->prefix() != prefix) continue;
    if (&store->cached().type().layout() == &type.layout()) return *store;
    throw SetupError(
        fmt::format("part '{}' of store '{}' is used for two things; give one another letter", part, name));
  }
  return *stores_.emplace_back(std::make_unique<Store>(prefix, type, backend_, budget_, keep, tail_size));
}

void TaskState::collect(Changes& changes) {
  for (const auto& store : stores_) store->collect(changes);
}

void TaskState::shrink(double share) {
  for (const auto& store : stores_) store->shrink(share);
}

void TaskState::warm_up() {
  for (const auto& store : stores_) store->warm_up();
}

void TaskState::apply(const Changes& changes) {
  changes.for_each([this](std::string_view key, std::optional<std::string_view> value) {
    for (const auto& store : stores_) {
      if (key.starts_with(store->prefix())) store->apply(key.substr(store->prefix().size()), value);
    }
  });
}

void TaskState::set_savepoint() {
  for (const auto& store : stores_) store->set_savepoint();
  for (const auto& [store, index] : indexes_) index->set_savepoint();
}

void TaskState::release() {
  for (const auto& store : stores_) store->release();
  for (const auto& [store, index] : indexes_) index->release();
}

void TaskState::undo() {
  for (const auto& store : stores_) store->undo();
  for (const auto& [store, index] : indexes_) index->undo();
}

}  // namespace millrace::detail
