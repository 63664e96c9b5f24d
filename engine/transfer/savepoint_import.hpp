#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>

#include <millrace/engine/transfer/state_import.hpp>
#include <millrace/engine/transfer/unread_records.hpp>

namespace millrace::detail {

/// Builds every task's state from a savepoint, in empty backends. Where the number of partitions has changed, each
/// store's `StateLayout` says which task gets each entry. Everything that can be refused is refused before `finish`.
class SavepointImport {
 public:
  /// The application's topics must exist. `wait` is called while a reader has no data yet.
  SavepointImport(const Environment& environment, StateImport::LookUp look_up, FindLayout find_layout,
                  std::function<void()> wait);

  /// Whether this first line of a state file is not that of version 1. Throws `BadRecord`.
  [[nodiscard]] static bool reads(std::string_view first_line);

  /// Imports one line. Throws `BadRecord`.
  void add(std::string_view text) { saved_.add(text); }

  /// Throws `BadRecord` if the end line has not been added.
  void check_complete() const;

  /// Shares the state out among the new tasks. Throws `Error` if it does not fit the program or cannot be moved.
  void distribute();

  /// Writes the unread records and the ledger to `topics`. For each task, passes the state to `write_state` in pieces,
  /// and then the checkpoint to `write_checkpoint`.
  void finish(Topics& topics, const StateImport::ForTask<Changes>& write_state,
              const StateImport::ForTask<Checkpoint>& write_checkpoint);

  [[nodiscard]] std::uint64_t entries() const { return saved_.entries; }

 private:
  void check_program();
  void check_source(const PlannedInput& input);
  void add_movers(const Subtopology& subtopology, NewTasks& tasks);
  void move_task_entries(const Subtopology& subtopology, NewTasks& tasks);
  ProducerPartitioner& producers_of(const PlannedInput& input);
  [[nodiscard]] std::int32_t partitions_now(const std::string& topic) const;
  [[nodiscard]] std::int64_t start_of(const std::string& topic, std::int32_t partition) const;
  [[nodiscard]] std::vector<InputCheckpoint> source_checkpoints(const PlannedInput& input) const;
  [[nodiscard]] std::vector<InputCheckpoint> repartition_checkpoints(const PlannedInput& input) const;
  [[nodiscard]] std::vector<Checkpoint> checkpoints_of(const Subtopology& subtopology, std::int32_t tasks) const;

  const Environment& environment_;
  StateImport::LookUp look_up_;
  FindLayout find_layout_;
  std::function<void()> wait_;
  SavedApplication saved_;
  MoveContext context_;
  /// What the old tasks say about each store. `home` names the old sub-topology.
  std::map<std::string, StoreCheckpoint> stores_;
  /// These two are in the order of the plan's sub-topologies.
  std::deque<NewTasks> stages_;
  std::vector<std::vector<Checkpoint>> checkpoints_;
  std::map<std::string, StoreMover> movers_;
  std::map<std::string, ProducerPartitioner> producers_;
  /// The source topics from whose tasks some keys' state has moved.
  std::set<std::string> relocated_;
  UnreadRecords unread_;
};

}  // namespace millrace::detail
