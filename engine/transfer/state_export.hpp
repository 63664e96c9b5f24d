#pragma once

#include <functional>
#include <map>
#include <string>

#include <millrace/engine/recovery/checkpoint.hpp>
#include <millrace/engine/transfer/offline_task.hpp>

namespace millrace::detail {

/// Writes a stopped application's state as the lines of a state file, task by task. It writes to no topic.
///
/// The offsets of the sources are past records that still wait in repartition topics. So those are first added to their
/// windows, on the copy of the state that is exported. No window closes meanwhile: whatever is due comes out after the
/// import.
class StateExport {
 public:
  /// The environment's readers must end where their partitions do. `wait` is called while one has nothing to give.
  StateExport(const Environment& environment, std::function<void(const std::string&)> write,
              std::function<void()> wait);

  /// Call it for every task that the application has had, in the order of the plan and of partitions. `backend` holds
  /// the task's committed state, and is of no use to a worker afterward. Throws `Error`.
  void add_task(const Subtopology& subtopology, std::int32_t partition, StateBackend& backend);

  /// Writes the last line, without which no import takes the others. Returns how many windows and results there were.
  std::uint64_t finish();

 private:
  void check_stores(const Subtopology& subtopology, const Checkpoint& saved) const;
  void write_source(const std::string& topic, std::int32_t partition, const InputCheckpoint* saved);
  Time read_frames(OfflineTask& task, const PlannedInput& input, const InputCheckpoint* saved,
                   const CacheBudget& budget);
  void write_store(const OperatorNode& node, Operator& opened, const InputCheckpoint* source, Time whole_from);

  const Environment& environment_;
  std::function<void(const std::string&)> write_;
  std::function<void()> wait_;
  /// By sub-topology.
  std::map<std::string, std::int32_t> tasks_;
  /// By source topic, as the application knew it.
  std::map<std::string, std::int32_t> partitions_;
  std::uint64_t entries_ = 0;
};

}  // namespace millrace::detail
