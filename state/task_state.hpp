#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include <millrace/state/store.hpp>

namespace millrace::detail {

/// All the stores of one task, over its disk.
///
/// A store's prefix is its name, a zero byte, and one letter for the part: an operator may keep its windows, timers
/// and progress apart. Names are never empty, which leaves the keys that start with a zero byte to the task itself.
class TaskState {
 public:
  TaskState(StateBackend& backend, CacheBudget& budget) : backend_(backend), budget_(budget) {}

  /// The store lives as long as this does. Two operators that open the same one share it.
  Store& open(std::string_view name, char part, const ObjectType& type, Store::Keep keep = Store::Keep::hot,
              std::size_t tail_size = 0);

  void collect(Changes& changes);
  void shrink(double share);

  /// As those of `Store`, for all that are open.
  void set_savepoint();
  void release();
  void undo();

  [[nodiscard]] CacheBudget& budget() { return budget_; }

  [[nodiscard]] static std::string prefix_of(std::string_view name, char part) {
    return std::string(name) + '\0' + part;
  }

  /// The name of the store to which a key on disk belongs.
  [[nodiscard]] static std::string_view store_of(std::string_view key) { return key.substr(0, key.find('\0')); }

 private:
  StateBackend& backend_;
  CacheBudget& budget_;
  std::vector<std::unique_ptr<Store>> stores_;
};

}  // namespace millrace::detail
