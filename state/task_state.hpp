#pragma once

#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include <millrace/state/store.hpp>

namespace millrace::detail {

/// Something in memory that is derived from one store, and that would take long to derive again. So it outlives its
/// operator, and takes part in savepoints as a `Store` does.
class StoreIndex {
 public:
  virtual ~StoreIndex() = default;
  virtual void set_savepoint() = 0;
  virtual void release() = 0;
  virtual void undo() = 0;
};

/// Owns all the stores of one task, which share the task's state backend.
///
/// A store's key prefix is its name, a zero byte, and one letter for the part. Parts let an operator keep its windows,
/// timers and progress apart under one name. Names are never empty, so keys that start with a zero byte are free for
/// the task's own use.
class TaskState {
 public:
  TaskState(StateBackend& backend, CacheBudget& budget) : backend_(backend), budget_(budget) {}

  /// Returns the store, which lives as long as this object. Operators that open the same name and part share one store,
  /// and must give the same type.
  Store& open(std::string_view name, char part, const ObjectType& type, Store::Keep keep = Store::Keep::hot,
              std::size_t tail_size = 0);

  /// Returns the store's index, which lives as long as this object. The first call makes it from the arguments.
  template <class Index, class... Arguments>
  Index& index_of(const Store& store, Arguments&... arguments) {
    if (!indexes_.contains(&store)) indexes_.emplace(&store, std::make_unique<Index>(arguments...));
    return static_cast<Index&>(*indexes_.at(&store));
  }

  void collect(Changes& changes);
  void shrink(double share);
  void warm_up();

  /// Tells the open stores of changes that someone else makes to the backend.
  void apply(const Changes& changes);

  /// These call the `Store` function of the same name on every open store and index.
  void set_savepoint();
  void release();
  void undo();

  [[nodiscard]] CacheBudget& budget() { return budget_; }

  [[nodiscard]] static std::string prefix_of(std::string_view name, char part) {
    return std::string(name) + '\0' + part;
  }

  /// Returns the name of the store to which a key in the backend belongs.
  [[nodiscard]] static std::string_view store_of(std::string_view key) { return key.substr(0, key.find('\0')); }

 private:
  StateBackend& backend_;
  CacheBudget& budget_;
  std::vector<std::unique_ptr<Store>> stores_;
  std::map<const Store*, std::unique_ptr<StoreIndex>> indexes_;
};

}  // namespace millrace::detail
