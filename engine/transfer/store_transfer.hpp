#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/transfer/state_line.hpp>

namespace millrace::detail {

/// Receives the lines that one task exports for one store.
struct ExportTarget {
  /// Starts a line of this kind, with the members that name the store and the task.
  std::function<StateLineWriter(std::string_view kind)> begin_line;
  std::function<void(const StateLineWriter&)> write;
  /// The event time from which the store has had all its input. It goes on the `store` line.
  Time whole_from;
};

/// The tasks into which one store is imported.
class ImportTarget {
 public:
  virtual ~ImportTarget() = default;

  [[nodiscard]] virtual const Graph& graph() const = 0;

  /// What `StoreTransfer::open` has returned for each task, by partition.
  [[nodiscard]] virtual std::vector<Operator*> operators() const = 0;
  /// The state of the tasks that feed the store through a repartition topic. Empty if a source feeds it directly.
  [[nodiscard]] virtual std::vector<TaskState*> upstream_states() const = 0;

  /// The operator of the task that the line was exported from, if the same task takes its keys again. Otherwise null.
  /// Throws `BadRecord`.
  [[nodiscard]] virtual Operator* same_task(const StateLine& line) const = 0;
  /// The operator of the task that takes a line's key, which is given as an object and as ordered bytes. Throws
  /// `BadRecord` if there is no telling which task that is.
  [[nodiscard]] virtual Operator& task_for(const StateLine& line, const void* key, std::string_view key_bytes) = 0;

  /// Logs a warning, unless the import has logged the same one before.
  virtual void warn_once(const std::string& message) = 0;
};

/// Turns one store into the lines of a state file, and back. An operator provides it through
/// `OperatorDefinition::transfer`. A store has one `store` line for each task, followed by that task's entries.
class StoreTransfer {
 public:
  virtual ~StoreTransfer() = default;

  /// Makes the operator for one task, outside any run. It may be given records, but its watermark never moves, and what
  /// it sends goes nowhere.
  [[nodiscard]] virtual std::unique_ptr<Operator> open(TaskContext& context) const = 0;

  /// Writes the lines of an operator that `open` has made and that has nothing dirty. Returns the number of entries.
  virtual std::uint64_t export_task(Operator& opened, const ExportTarget& target) const = 0;

  /// Returns the kinds of line that hold the store's entries.
  [[nodiscard]] virtual std::vector<std::string> entry_kinds() const = 0;

  // These two throw `BadRecord`.
  virtual void import_store_line(const StateLine& line, ImportTarget& target) = 0;
  virtual void import_entry(const std::string& kind, const StateLine& line, ImportTarget& target) = 0;

  /// Called after the file's last line.
  virtual void finish_import(ImportTarget& target) = 0;
};

}  // namespace millrace::detail
