#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>

#include <millrace/engine/context/context.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {

/// What an operator needs to use a backend outside any run.
struct OfflineState {
  OfflineState(const Environment& environment, std::int32_t partition, StateBackend& backend, CacheBudget& budget)
      : state(backend, budget), context{environment, partition, state, counters} {}

  TaskState state;
  Counters counters;
  TaskContext context;
};

/// The state that an import builds for the tasks of one sub-topology, in temporary backends.
class NewTasks {
 public:
  NewTasks(const Environment& environment, const Subtopology& subtopology);

  [[nodiscard]] std::int32_t size() const { return static_cast<std::int32_t>(tasks_.size()); }

  /// Keys are as on disk. A store must be filled either through these two or through `context`.
  void put(std::int32_t task, std::string key, std::string_view value);
  [[nodiscard]] std::optional<std::string> get(std::int32_t task, const std::string& key);
  [[nodiscard]] TaskContext& context(std::int32_t task) { return tasks_.at(task).offline->context; }

  /// Calls `spill` if the caches have outgrown their budget.
  void limit_memory();
  /// Writes everything to the backends.
  void spill();
  [[nodiscard]] StateBackend& backend(std::int32_t task) { return *tasks_.at(task).backend; }

 private:
  struct Task {
    std::unique_ptr<StateBackend> backend;
    std::unique_ptr<OfflineState> offline;
    std::map<std::string, std::string> buffered;
  };

  void write_buffered();

  CacheBudget budget_;
  std::deque<Task> tasks_;
  std::size_t buffered_bytes_ = 0;
};

}  // namespace millrace::detail
