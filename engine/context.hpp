#pragma once

#include <cstdint>

#include <millrace/engine/clock.hpp>
#include <millrace/engine/counters.hpp>
#include <millrace/engine/log.hpp>
#include <millrace/engine/plan.hpp>

namespace millrace::detail {

class Disks;
class Helpers;
class Journal;
class TaskState;

enum class OnBadRecord { stop, skip };

struct EngineSettings {
  /// How often to commit when caught up. Far behind, it commits at most once a second.
  Duration commit_interval{100};
  /// A commit comes this early at the latest, whatever else is set.
  Duration longest_transaction{20'000};
  std::size_t cache_bytes = std::size_t{64} << 20;
  OnBadRecord on_bad_record = OnBadRecord::stop;
  /// The most records read, and the most results fired, in one step.
  std::size_t batch_records = 512;
  std::size_t firing_effort = 4096;
  /// Tasks beyond these wait their turn to read their changelogs.
  std::size_t restores_at_once = 4;
  /// A frame is sent once it has grown past this.
  std::size_t frame_bytes = std::size_t{256} << 10;
  /// A task sends one frame that holds only a watermark in this time, on average.
  Duration watermark_frame_pause{5};
};

/// All that a worker is handed of the world. Each part must outlive the worker.
struct Environment {
  const Plan& plan;
  Topics& topics;
  /// Null in a replay, which has no transaction, no changelog and no idleness.
  Journal* journal;
  Disks& disks;
  const Clock& clock;
  const TextRules& rules;
  EngineSettings settings;
  /// With them, files are read and decoded ahead of their turn.
  Helpers* helpers = nullptr;

  [[nodiscard]] bool live() const { return journal != nullptr; }
};

/// What an operator is given of its task. It lives as long as the operator.
struct TaskContext {
  const Environment& environment;
  /// The task's number within its sub-topology.
  std::int32_t partition;
  TaskState& state;
  Counters& counters;
};

}  // namespace millrace::detail
