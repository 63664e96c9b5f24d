#pragma once

#include <cstdint>
#include <memory>

#include <millrace/engine/context/counters.hpp>
#include <millrace/engine/context/key_evidence.hpp>
#include <millrace/engine/io/clock.hpp>
#include <millrace/engine/io/topics.hpp>
#include <millrace/engine/operators/async/effect_fence.hpp>
#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail {

class StateBackends;
class FrameSenders;
class GroupProgress;
class Savepoint;
class DecodePool;
class Transaction;
class MetricsRecorder;
class SnapshotRegistry;
class TaskState;

struct EngineSettings {
  /// How often to commit when caught up. Far behind, it commits at most once a second.
  Duration commit_interval{100};
  /// A commit comes this early at the latest, whatever else is set.
  Duration longest_transaction{20'000};
  std::size_t cache_bytes = std::size_t{64} << 20;
  /// Effects and look-ups run on the worker's own thread, so that a test's seed decides everything.
  bool calls_inline = false;
  /// A task stops reading while so many records await their first call at one node.
  std::int64_t call_backlog = 10'000;
  /// The most records read, and the most results fired, in one step.
  std::size_t batch_records = 512;
  std::size_t firing_effort = 4096;
  /// Tasks beyond these wait their turn to read their changelogs.
  std::size_t restores_at_once = 4;
  /// A frame is sent once it has grown past this.
  std::size_t frame_bytes = std::size_t{256} << 10;
  /// On a topic with more partitions, a watermark that no record carries moves only when it can close, fire or free
  /// something, and otherwise once in the interval below. Each such move costs a checkpoint for every partition.
  std::int32_t eager_watermark_partitions = 16;
  Duration lazy_watermark_interval = std::chrono::minutes(1);
  /// How often a thread works out which watermarks its group is waiting for.
  Duration progress_interval{50};
  /// Those that a replay writes.
  std::vector<std::string> filled_read_models;
  /// A test driver knows every key's partition, and so checks that itself.
  bool checks_partitioners = true;
  /// Set for a replay whose input may go on after its end: the time at which the replay began (open_end.hpp).
  std::optional<Time> input_as_of;

  /// Whether such a watermark, which last moved at `moved_at`, is to move though nothing waits for it.
  [[nodiscard]] bool moves_watermark_anyway(std::int32_t partitions, Time moved_at, Time now) const {
    // All tasks move in the same interval of the clock, and so in few commits.
    const auto interval_of = [&](Time time) { return time.time_since_epoch() / lazy_watermark_interval; };
    return partitions <= eager_watermark_partitions || interval_of(moved_at) != interval_of(now);
  }
};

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
  /// The input for which effects stay off.
  const EffectFences* fences = nullptr;
  /// Ends the wait of an idle worker. It is called from any thread, even after the worker has gone.
  std::function<void()> wake;
  /// Gets each task's state as it starts and after each commit.
  SnapshotRegistry* snapshots = nullptr;
  /// Goes with each offset that it commits, which tells other workers whose task that is.
  std::string signature;
  /// This worker's own.
  MetricsRecorder* observer = nullptr;
  /// The threads of one process share it.
  std::shared_ptr<KeyEvidence> key_evidence = std::make_shared<KeyEvidence>();

  [[nodiscard]] bool live() const { return transaction != nullptr; }
  /// Whether anyone may come to read its stores.
  [[nodiscard]] bool queried() const { return live() || snapshots != nullptr; }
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
  /// For each of the task's window stores, by name: its `closed_to` when its operator was made.
  std::map<std::string, Time> closed_to;

  /// Operators write through this, so that what they write can be taken back.
  [[nodiscard]] OutputTopic& output(const std::string& topic) const;
  /// The same for an output that is no topic of the environment's. It must outlive the task.
  [[nodiscard]] OutputTopic& guarded(OutputTopic& output) const;
};

}  // namespace millrace::detail
