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

/// One partition of one sub-topology, running: its inputs, its operators and their state.
class Task final : private Savepoint::Operators {
 public:
  /// What the tasks of one thread share.
  struct Shared {
    CacheBudget& budget;
    Counters& counters;
    FrameSenders& senders;
    const GroupProgress& progress;
  };

  /// Resumes from the checkpoint on `backend`; inputs that it lacks start where `first` says, or else at their starts.
  /// The disk must be up to date and outlive the task. A `uses_savepoints` one sets the records aside that make user
  /// code throw.
  Task(const Environment& environment, const Subtopology& subtopology, std::int32_t partition, StateBackend& backend,
       const Shared& shared, std::span<const InputCheckpoint> first, bool uses_savepoints);

  [[nodiscard]] const std::vector<std::unique_ptr<SourceInput>>& sources() const { return sources_; }
  [[nodiscard]] const std::vector<std::unique_ptr<FrameInput>>& repartitions() const { return repartitions_; }

  /// Processes a batch from one of its inputs, and takes a turn at firing. Returns whether the input moved.
  bool pull(Input& input);

  /// Whether work that the watermark or the clock has made due is left. Finish it before pulling more.
  [[nodiscard]] bool firing() const {
    return firing_ || (wakes_at_ != time_after_all && context_.environment.clock.now() >= wakes_at_) ||
           std::ranges::any_of(background_, &Operator::needs_turn);
  }
  void fire();

  /// Stops keeping undo logs, so that a throw is no longer set aside. Call it between steps.
  void disable_savepoint() { context_.savepoint = nullptr; }

  /// Processes one dead letter that has been sent back. Returns false if there is none.
  bool pull_redriven();

  /// Whether an operator has asked the task to read no more for now.
  [[nodiscard]] bool saturated() const { return std::ranges::any_of(background_, &Operator::saturated); }
  /// The sum of its operators' backlogs.
  [[nodiscard]] std::int64_t backlog() const;
  /// Starts no more background work. Returns whether any is still under way.
  bool wind_down() { return std::ranges::count_if(background_, &Operator::wind_down) > 0; }

  /// For each of its nodes: the lowest watermark of the task's inputs that feed it.
  [[nodiscard]] std::map<std::size_t, Time> input_watermarks() const;
  /// Whether work that they have made due may be left.
  [[nodiscard]] bool behind_watermarks() const { return firing_; }

  /// Calls `visit` with each input, and what the rest of the group is to know of it.
  void report_progress(Callback<const Input&, const ProgressNote&> visit) const;

  /// Whether its inputs have ended and all has been sent on.
  [[nodiscard]] bool finished() const;

  /// Whether a commit would have anything to write for it.
  [[nodiscard]] bool uncommitted() const;

  /// Has each operator send what it holds outside its stores.
  void flush();

  /// Adds its dirty entries and its checkpoint to `changes`.
  void collect(Changes& changes);

  /// For a message: what it has read since its last commit, input by input.
  [[nodiscard]] std::vector<std::string> uncommitted_input() const;
  /// Tells it that its last checkpoint has been committed.
  void committed();
  [[nodiscard]] bool has_committed() const { return has_committed_; }

  [[nodiscard]] TaskState& state() { return state_; }
  /// Each of its operators, with its node's place in the graph. They last until the task next pulls or fires.
  [[nodiscard]] std::vector<std::pair<std::size_t, Operator*>> operators();

 private:
  struct OperatorSlot {
    /// The index of the node in the graph.
    std::size_t node = 0;
    std::unique_ptr<Operator> op;
    const char* label = nullptr;
    bool writes_repartition = false;
    /// Places in `nodes_`, by input.
    std::vector<std::size_t> parents;
    /// For a node that reads a topic.
    std::vector<Input*> inputs;
    Time watermark = time_before_all;
    /// At the last savepoint.
    Time saved_watermark = time_before_all;
    /// The event time from which its input lacks no record, and the same for its output.
    Time input_whole_from = time_before_all;
    Time whole_from = time_before_all;
  };

  [[nodiscard]] std::size_t slot_index(std::size_t node) const {
    return std::ranges::find(subtopology_.nodes, node) - subtopology_.nodes.begin();
  }
  void add_slot(std::size_t node, const Checkpoint& resume);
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
  /// Where the task stood in inputs that only another version of the program reads.
  std::vector<InputCheckpoint> dormant_;
  std::vector<StoreCheckpoint> stores_;
  std::int64_t generation_ = 0;
  std::vector<Time> advance_inputs_;
  Time wakes_at_ = time_after_all;
  AdaptiveBatchSize firing_budget_;
  bool firing_ = true;
  bool moved_ = true;
  bool has_committed_ = false;
};

}  // namespace millrace::detail
