#pragma once

#include <functional>
#include <map>
#include <string>

#include <millrace/engine/recovery/checkpoint.hpp>
#include <millrace/engine/transfer/offline_task.hpp>

namespace millrace::detail {

/// Writes a stopped application's state as the lines of a state file, one task at a time. Nothing is written to Kafka.
///
/// The sources' offsets are already past the records that still wait in repartition topics. So the export first adds
/// those records to their windows, in its own copy of the state. No window closes during the export. Results that are
/// due come out after the import.
class StateExport {
 public:
  /// The environment's readers must stop at the end of their partitions. `wait` is called while a reader has no data
  /// yet.
  StateExport(const Environment& environment, std::function<void(const std::string&)> write,
              std::function<void()> wait);

  /// Call this for every task that the application has had, in the order of the plan and then of the partitions.
  /// `backend` holds the task's committed state. The export changes the backend, so no worker may use it afterward.
  /// Throws `Error`.
  void add_task(const Subtopology& subtopology, std::int32_t partition, StateBackend& backend);

  /// Writes the last line, without which an import refuses the file. Returns the number of entries exported.
  std::uint64_t finish();

 private:
  void write_source(const std::string& topic, std::int32_t partition, const InputCheckpoint* saved);
  Time read_frames(OfflineTask& task, const PlannedInput& input, const InputCheckpoint* saved,
                   const CacheBudget& budget);
  void write_store(const OperatorNode& node, Operator& opened, const InputCheckpoint* source, Time whole_from);

  const Environment& environment_;
  std::function<void(const std::string&)> write_;
  std::function<void()> wait_;
  /// The number of tasks so far, by sub-topology.
  std::map<std::string, std::int32_t> tasks_;
  /// The number of partitions of each source topic, as the application last knew it.
  std::map<std::string, std::int32_t> partitions_;
  std::uint64_t entries_ = 0;
};

}  // namespace millrace::detail
