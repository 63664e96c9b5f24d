#pragma once

#include <map>
#include <memory>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/recovery/checkpoint.hpp>
#include <millrace/engine/transfer/store_transfer.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {

/// One task's stateful operators, without the rest of the topology, for state export and import. The backend is a
/// private copy that no worker reads. The operators' outputs are not connected, and no window closes.
class OfflineTask {
 public:
  OfflineTask(const Environment& environment, const Subtopology& subtopology, std::int32_t partition,
              StateBackend& backend, CacheBudget& budget);

  /// Indexed by each node's position in the graph.
  [[nodiscard]] const std::map<std::size_t, std::unique_ptr<Operator>>& stores() const { return stores_; }
  [[nodiscard]] const TaskContext& context() const { return context_; }

  /// Writes all dirty entries to the backend, and empties the cache.
  void spill();

 private:
  StateBackend& backend_;
  TaskState state_;
  Counters counters_;
  TaskContext context_;
  /// Each outlives the operator that it has opened.
  std::map<std::size_t, std::shared_ptr<StoreTransfer>> transfers_;
  std::map<std::size_t, std::unique_ptr<Operator>> stores_;
};

/// Throws `SetupError` if the plan has state that a state file of version 1 cannot hold.
void require_transferable(const Plan& plan);

/// Throws `Error` for a task's state that another program wrote, which an export would misread or silently leave out.
void require_same_stores(const Plan& plan, const Subtopology& subtopology, const Checkpoint& saved);

/// Visits a partition's records up to its end, at which the topic's readers must stop. `wait` is called while the
/// reader has no data yet.
void read_to_end(InputTopic& topic, const ReadRequest& request, const std::function<void()>& wait,
                 const std::function<void(const RawRecord&)>& visit);

}  // namespace millrace::detail
