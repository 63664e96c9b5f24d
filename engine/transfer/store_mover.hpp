#pragma once

#include <map>
#include <optional>
#include <string>

#include <millrace/engine/transfer/key_placement.hpp>
#include <millrace/engine/transfer/new_tasks.hpp>
#include <millrace/engine/transfer/state_layout.hpp>

namespace millrace::detail {

class StoreMover;

/// What the movers of all stores share.
struct MoveContext {
  const Environment& environment;
  SavedApplication& saved;
  /// Returns the partitioner of a source's producers.
  std::function<ProducerPartitioner&(const PlannedInput&)> producers_of;
  /// Returns the mover of the store with this name.
  std::function<StoreMover&(const std::string&)> mover_of;
};

/// Takes one store from the tasks of a savepoint to the new tasks.
class StoreMover final : public StoreMove {
 public:
  /// `placement` says what decides the store's new tasks. The references must outlive this object.
  StoreMover(const MoveContext& context, std::string name, std::optional<StateLayout> layout, KeyPlacement placement,
             std::vector<SavedTask>& from, NewTasks& to);

  /// Whether every record goes to the task with the same number as before.
  [[nodiscard]] bool stays() const { return stays_; }
  [[nodiscard]] const std::optional<StateLayout>& layout() const { return layout_; }
  [[nodiscard]] const std::vector<SavedTask>& from() const { return from_; }

  /// Moves all entries. Throws `Error`.
  void run();

  /// Returns the new task of the key with which `bytes` begin.
  [[nodiscard]] std::int32_t task_of(std::string_view bytes, std::int32_t old_task);

 private:
  [[nodiscard]] std::int32_t old_task() const override { return old_task_; }
  [[nodiscard]] std::int32_t old_tasks() const override { return static_cast<std::int32_t>(from_.size()); }
  [[nodiscard]] std::int32_t new_tasks() const override { return to_.size(); }
  void scan(char part, std::string_view prefix, const Visit& visit) override;
  [[nodiscard]] std::optional<std::string> old_entry(std::int32_t task, char part, std::string_view key) override;
  [[nodiscard]] std::int32_t task_for(std::string_view bytes) override { return task_of(bytes, old_task_); }
  [[nodiscard]] std::int32_t task_for_record(std::string_view keyed) override;
  [[nodiscard]] std::int32_t task_in(const std::string& store, std::string_view key, std::int32_t old_task) override;
  void put(std::int32_t task, char part, std::string_view key, std::string_view value) override;
  [[nodiscard]] std::optional<std::string> new_entry(std::int32_t task, char part, std::string_view key) override;
  [[nodiscard]] std::int64_t& counter(const std::string& name, std::int64_t initial) override;
  [[nodiscard]] TaskContext& old_context() override { return old_state_->context; }
  [[nodiscard]] TaskContext& new_context(std::int32_t task) override { return to_.context(task); }
  void limit_memory() override { to_.limit_memory(); }
  [[noreturn]] void refuse(std::string_view reason) const override;

  [[nodiscard]] std::string key_on_disk(char part, std::string_view key) const;
  [[nodiscard]] std::string parts_in_old_task();
  [[nodiscard]] std::int32_t old_partitions_of(const PlannedInput& input) const;
  [[nodiscard]] std::int32_t new_partitions_of(const PlannedInput& input) const;
  [[nodiscard]] bool follows_keys() const;

  const MoveContext& context_;
  std::string name_;
  std::optional<StateLayout> layout_;
  KeyPlacement placement_;
  std::vector<SavedTask>& from_;
  NewTasks& to_;
  /// The partitions of the first input that decides. The old number is 0 if the old tasks did not read that input.
  std::int32_t old_partitions_;
  std::int32_t new_partitions_;
  bool stays_;
  std::optional<Scratch> key_;
  std::int32_t old_task_ = 0;
  CacheBudget old_budget_;
  std::optional<OfflineState> old_state_;
  std::map<std::string, std::int64_t> counters_;
};

}  // namespace millrace::detail
