#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include <millrace/engine/context/counters.hpp>
#include <millrace/engine/context/engine_settings.hpp>
#include <millrace/engine/context/key_evidence.hpp>
#include <millrace/engine/context/task_listener.hpp>
#include <millrace/engine/io/clock.hpp>
#include <millrace/engine/io/topics.hpp>
#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail {

class StateBackends;
class FrameSenders;
class GroupProgress;
class Savepoint;
class DecodePool;
class Transaction;

class TaskState;

/// Everything outside itself that a worker uses. Each part must outlive the worker.
struct Environment {
  const Plan& plan;
  Topics& topics;
  /// Null in a replay, which has no transaction, no changelog and no idleness.
  Transaction* transaction;
  StateBackends& backends;
  const Clock& clock;
  const TextRules& rules;
  EngineSettings settings;
  /// If it is set, its threads read and decode files ahead of the worker.
  DecodePool* decode_pool = nullptr;
  /// Wakes the worker if it is idle. Any thread may call it, even after the worker has been destroyed.
  std::function<void()> wake;
  /// The worker commits this with each offset, which tells the other workers who owns the task.
  std::string offset_metadata;
  /// The listeners are told what the worker does. If there is any listener, the stores must be kept ready for queries.
  std::vector<TaskListener*> listeners;
  /// All threads of a process share one object.
  std::shared_ptr<KeyEvidence> key_evidence = std::make_shared<KeyEvidence>();
  /// If a process has several workers, each needs its own copy of another task's state. This ends that directory's
  /// name.
  std::string copy_suffix;

  [[nodiscard]] bool live() const { return transaction != nullptr; }
  /// Whether the worker's stores may be queried.
  [[nodiscard]] bool queried() const { return live() || !listeners.empty(); }

  /// Calls one member of `TaskListener` on each listener.
  template <class Event, class... Arguments>
  void notify(Event event, Arguments&&... arguments) const {
    for (TaskListener* listener : listeners) (listener->*event)(arguments...);
  }

  /// The listeners that want to hear of every record.
  [[nodiscard]] std::vector<TaskListener*> record_listeners() const {
    std::vector<TaskListener*> watching = listeners;
    std::erase_if(watching, [](const TaskListener* listener) { return !listener->watches_records(); });
    return watching;
  }
};

/// The state of a sub-topology's first task, as the sub-topology's other tasks on one thread may read it. It changes
/// only between two steps of the worker.
struct GlobalState {
  /// Null while the state cannot be read. Use only its global stores, and change nothing.
  TaskState* state = nullptr;
  /// This rises whenever `state` changes. The stores that were opened before must then be opened again.
  std::uint64_t version = 0;
};

/// The parts of its task that an operator may use. The context lives at least as long as the operator.
struct TaskContext {
  const Environment& environment;
  /// The task's number within its sub-topology.
  std::int32_t partition;
  TaskState& state;
  Counters& counters;
  /// These belong to the task's thread. Both are null unless a worker is running the task.
  FrameSenders* senders = nullptr;
  const GroupProgress* progress = nullptr;
  /// Null unless a worker is running the task, and the sub-topology has a global store.
  const GlobalState* global_state = nullptr;
  /// Null unless a worker is running the task, and the task turns records that fail into dead letters.
  Savepoint* savepoint = nullptr;
  /// Returns the task's operator for another of its nodes. Call it only once all operators have been made.
  std::function<Operator&(std::size_t node)> operator_at;

  /// Returns the output for a topic. Operators must write through it, so that a rollback to a savepoint can discard
  /// their writes.
  [[nodiscard]] OutputTopic& output(const std::string& topic) const;
  /// Does the same for an output that is not one of the environment's topics. `output` must outlive the task.
  [[nodiscard]] OutputTopic& buffered(OutputTopic& output) const;
};

/// Counts a late record and tells the listeners. Returns how many late records there have been.
inline std::uint64_t count_late(const TaskContext& context, const RecordInfo& info) {
  context.environment.notify(&TaskListener::on_late_record, info);
  return ++context.counters.late;
}

}  // namespace millrace::detail
