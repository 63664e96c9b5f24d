#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/dead_letter/redrive_reader.hpp>
#include <millrace/engine/dead_letter/savepoint.hpp>
#include <millrace/engine/progress/progress_note.hpp>
#include <millrace/engine/recovery/checkpoint.hpp>
#include <millrace/engine/shuffle/frame_input.hpp>
#include <millrace/engine/source/source_input.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {

/// Runs one partition of one sub-topology. It owns the inputs, the operators and their state.
class Task final : private Savepoint::Operators {
 public:
  /// What the tasks of one thread share.
  struct Shared {
    CacheBudget& budget;
    Counters& counters;
    FrameSenders& senders;
    const GroupProgress& progress;
    const GlobalState* global_state;
  };

  /// Resumes from the checkpoint in `backend`. An input that is not in the checkpoint starts where `first` says, or
  /// else at its beginning. The backend must be up to date, and must outlive the task. With `uses_savepoints`, records
  /// that make user code throw become dead letters.
  Task(const Environment& environment, const Subtopology& subtopology, std::int32_t partition, StateBackend& backend,
       const Shared& shared, std::span<const InputCheckpoint> first, bool uses_savepoints);

  [[nodiscard]] const std::vector<std::unique_ptr<SourceInput>>& sources() const { return sources_; }
  [[nodiscard]] const std::vector<std::unique_ptr<FrameInput>>& repartitions() const { return repartitions_; }

  /// Processes a batch from one of the task's inputs, and then takes a turn at firing. Returns whether the input moved.
  bool pull(Input& input);

  /// Whether work is left that the watermark, the clock or a background thread has made due. Call `fire` until this is
  /// false before pulling more input.
  [[nodiscard]] bool firing() const {
    return firing_ || (wakes_at_ != time_after_all && context_.environment.clock.now() >= wakes_at_) ||
           std::ranges::any_of(background_, &Operator::needs_turn);
  }
  /// Takes one bounded turn at firing timers and closing windows, and then starts background work.
  void fire();

  /// Stops using savepoints, so that a record that throws no longer becomes a dead letter. Call it between steps.
  void disable_savepoint() { context_.savepoint = nullptr; }

  /// Processes one resent dead letter. Returns false if there is none.
  bool pull_redriven();

  /// Whether an operator has asked the task to read no more for now.
  [[nodiscard]] bool saturated() const { return std::ranges::any_of(background_, &Operator::saturated); }
  /// Returns the sum of the operators' backlogs.
  [[nodiscard]] std::int64_t backlog() const;
  /// Starts no more background work. Returns whether any is still under way.
  bool wind_down() { return std::ranges::count_if(background_, &Operator::wind_down) > 0; }

  /// Returns, for each node of the task, the lowest watermark of the task's inputs that feed the node.
  [[nodiscard]] std::map<std::size_t, Time> input_watermarks() const;
  /// Whether work that those watermarks have made due may still be left.
  [[nodiscard]] bool behind_watermarks() const { return firing_; }

  /// Calls `visit` with each input, and with the note about it for the rest of the group.
  void report_progress(Callback<const Input&, const ProgressNote&> visit) const;

  /// Whether all inputs have ended, and all results have been sent.
  [[nodiscard]] bool finished() const;

  /// Whether a commit would have anything to write for this task.
  [[nodiscard]] bool uncommitted() const;

  /// Has each operator send what it holds outside its stores.
  void flush();

  /// Adds the stores' dirty entries and the task's checkpoint to `changes`.
  void collect(Changes& changes);

  /// Describes, for a message, which offsets of each input have been read since the last commit.
  [[nodiscard]] std::vector<std::string> uncommitted_input() const;
  /// Call it when the task's last checkpoint has been committed.
  void committed();
  [[nodiscard]] bool has_committed() const { return has_committed_; }

  [[nodiscard]] TaskState& state() { return state_; }
  /// Returns each operator, with the index of its node in the graph. The pointers are valid until the task next pulls
  /// or fires.
  [[nodiscard]] std::vector<std::pair<std::size_t, Operator*>> operators();

 private:
  struct OperatorSlot {
    /// The index of the node in the graph.
    std::size_t node = 0;
    std::unique_ptr<Operator> op;
    const char* label = nullptr;
    bool writes_repartition = false;
    /// For each input of the node, the index in `slots_` of the node that feeds it.
    std::vector<std::size_t> parents;
    /// The partitions that the node reads, if it reads a topic.
    std::vector<Input*> inputs;
    Time watermark = time_before_all;
    /// The value of `watermark` at the last savepoint.
    Time saved_watermark = time_before_all;
    /// The event times from which the operator's input and its output lack no record.
    Time input_whole_from = time_before_all;
    Time whole_from = time_before_all;
  };

  [[nodiscard]] std::size_t slot_index(std::size_t node) const {
    return std::ranges::find(subtopology_.nodes, node) - subtopology_.nodes.begin();
  }
  void add_slot(std::size_t node, const Checkpoint& resume);
  [[nodiscard]] std::vector<OutputCheckpoint> output_checkpoints() const;
  void find_missed_input(const Checkpoint& resume);
  [[nodiscard]] StoreCheckpoint& store_named(const std::string& name);
  void start_operator(OperatorSlot& slot, const Operator::Successor& successor = nullptr);
  Time advance(OperatorSlot& slot, std::size_t& effort);
  void take_turn(std::size_t& effort);
  void redrive(const DeadLetter& dead_letter);
  void save() override;
  void rebuild(Callback<> between) override;
  void open_inputs(const PlannedInput& planned, OperatorSlot& slot, const Checkpoint& resume);

  const Subtopology& subtopology_;
  TaskState state_;
  TaskContext context_;
  std::optional<Savepoint> savepoint_;
  std::vector<OperatorSlot> slots_;
  /// The operators that work in the background.
  std::vector<Operator*> background_;
  std::optional<RedriveReader> redrive_reader_;
  std::vector<std::unique_ptr<SourceInput>> sources_;
  std::vector<std::unique_ptr<FrameInput>> repartitions_;
  /// Each input, with its position at the last commit.
  std::vector<std::pair<const Input*, std::int64_t>> inputs_;
  /// The checkpoints of inputs that only another version of the program reads.
  std::vector<InputCheckpoint> dormant_;
  std::vector<StoreCheckpoint> stores_;
  std::int64_t generation_ = 0;
  /// A buffer for `Advance::inputs`.
  std::vector<Time> advance_inputs_;
  Time wakes_at_ = time_after_all;
  AdaptiveBatchSize firing_budget_;
  bool firing_ = true;
  bool is_prepared_ = false;
  /// The task has done something since it was last flushed.
  bool moved_ = true;
  bool has_committed_ = false;
};

}  // namespace millrace::detail
