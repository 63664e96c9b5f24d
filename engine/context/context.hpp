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

/// All that a worker is handed of the world. Each part must outlive the worker.
struct Environment {
  const Plan& plan;
  Topics& topics;
  /// Null in a replay, which has no transaction, no changelog and no idleness.
  Transaction* transaction;
  StateBackends& backends;
  const Clock& clock;
  const TextRules& rules;
  EngineSettings settings;
  /// With them, files are read and decoded ahead of their turn.
  DecodePool* decode_pool = nullptr;
  /// Ends the wait of an idle worker. It is called from any thread, even after the worker has gone.
  std::function<void()> wake;
  /// Goes with each offset that it commits, which tells other workers whose task that is.
  std::string offset_metadata;
  /// They hear what the worker does. If there is any, the stores must also be fit to be queried.
  std::vector<TaskListener*> listeners;
  /// The threads of one process share it.
  std::shared_ptr<KeyEvidence> key_evidence = std::make_shared<KeyEvidence>();

  [[nodiscard]] bool live() const { return transaction != nullptr; }
  /// Whether anyone may come to read its stores.
  [[nodiscard]] bool queried() const { return live() || !listeners.empty(); }

  /// Calls one member of `TaskListener` on each listener.
  template <class Event, class... Arguments>
  void notify(Event event, Arguments&&... arguments) const {
    for (TaskListener* listener : listeners) (listener->*event)(arguments...);
  }
};

/// What an operator is given of its task. It lives as long as the operator.
struct TaskContext {
  const Environment& environment;
  /// The task's number within its sub-topology.
  std::int32_t partition;
  TaskState& state;
  Counters& counters;
  /// Those of the task's thread. Both are null unless it is a running task.
  FrameSenders* senders = nullptr;
  const GroupProgress* progress = nullptr;
  /// Null unless it is a running task that sets records aside when they fail.
  Savepoint* savepoint = nullptr;
  /// Returns the task's operator for another of its nodes. Call it only once all operators have been made.
  std::function<Operator&(std::size_t node)> operator_at;

  /// Operators write through this, so that what they write can be taken back.
  [[nodiscard]] OutputTopic& output(const std::string& topic) const;
  /// The same for an output that is no topic of the environment's. It must outlive the task.
  [[nodiscard]] OutputTopic& buffered(OutputTopic& output) const;
};

/// Counts a late record and tells the listeners. Returns how many late records there have been.
inline std::uint64_t count_late(const TaskContext& context, const RecordInfo& info) {
  context.environment.notify(&TaskListener::on_late_record, info);
  return ++context.counters.late;
}

}  // namespace millrace::detail
