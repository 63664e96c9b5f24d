#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>

#include <millrace/engine/recovery/checkpoint.hpp>
#include <millrace/engine/transfer/offline_task.hpp>
#include <millrace/engine/transfer/state_line.hpp>

namespace millrace::detail {

/// Builds every task's state from the lines of a state file, in empty backends. Nothing is written to Kafka until all
/// the lines have been validated.
class StateImport {
 public:
  struct Offsets {
    std::int64_t first = 0;
    std::int64_t end = 0;
    /// Where an application with no state would start.
    std::int64_t start = 0;
  };
  using LookUp = std::function<Offsets(const std::string& topic, std::int32_t partition)>;
  template <class T>
  using ForTask = std::function<void(const Subtopology&, std::int32_t partition, const T&)>;

  /// The application's topics must exist.
  StateImport(const Environment& environment, const LookUp& look_up);

  /// Imports one line. Throws `BadRecord`.
  void add(std::string_view text);

  /// Throws `BadRecord` if the end line has not been added.
  void check_complete() const;

  /// Throws `Error` if windows have moved with a source's keys, and an unread record would miss them or
  /// could become late. The readers must stop at the end of their partitions. `wait` is called while a reader has no
  /// data yet.
  void check_unread(const std::function<void()>& wait) const;

  /// For each task, passes the state to `write_state` in pieces, and then the checkpoint to `write_checkpoint`.
  void finish(const ForTask<Changes>& write_state, const ForTask<Checkpoint>& write_checkpoint);

  [[nodiscard]] std::uint64_t entries() const { return entries_; }

 private:
  /// One task, with its backend and its position in its input.
  struct Slot {
    std::unique_ptr<StateBackend> backend;
    std::unique_ptr<OfflineTask> task;
    InputCheckpoint input;
    Offsets offsets;
    /// The file has a `source` line for this task's partition.
    bool named = false;
  };

  /// A sub-topology's tasks.
  struct Stage {
    const Subtopology& subtopology;
    std::vector<Slot> slots;
    /// The source had another number of partitions when some line was exported.
    bool has_moved_keys = false;
    /// That holds for a `store` line, so each task's windows close as far as those of any old task had.
    bool levels_watermarks = false;
  };

  /// One store, with its tasks.
  class Target final : public ImportTarget {
   public:
    Target(StateImport& import, Stage& stage, const OperatorNode& node)
        : transfer(node.definition->transfer(node)), import_(import), stage_(stage), node_(node) {}

    [[nodiscard]] const Graph& graph() const override { return import_.environment_.plan.graph(); }
    [[nodiscard]] std::vector<Operator*> operators() const override;
    [[nodiscard]] std::vector<TaskState*> upstream_states() const override;
    [[nodiscard]] Operator* same_task(const StateLine& line) const override;
    [[nodiscard]] Operator& task_for(const StateLine& line, const void* key, std::string_view key_bytes) override;
    void warn_once(const std::string& message) override { import_.warn_once(message); }

    [[nodiscard]] Stage& stage() const { return stage_; }

    std::shared_ptr<StoreTransfer> transfer;
    Time whole_from = time_before_all;
    /// Some line of the file is about this store.
    bool named = false;

   private:
    [[nodiscard]] Operator& at(std::int32_t partition) const {
      return *stage_.slots[partition].task->stores().at(node_.index);
    }
    [[nodiscard]] std::int32_t tasks() const { return static_cast<std::int32_t>(stage_.slots.size()); }

    StateImport& import_;
    Stage& stage_;
    const OperatorNode& node_;
  };

  void add_source(const StateLine& line);
  void add_store(const StateLine& line);
  void add_entry(const std::string& kind, const StateLine& line);
  void check_unread_keys(const Stage& stage, const std::function<void()>& wait) const;
  void check_none_late(const Stage& stage, const std::function<void()>& wait) const;
  [[nodiscard]] static ReadRequest unread_part(const Stage& stage, const Slot& slot);
  Target& target_of(const StateLine& line);
  static void place_unnamed_partitions(Stage& stage);
  [[nodiscard]] Checkpoint checkpoint_of(const Stage& stage, const Slot& slot) const;
  void spill();
  void warn_once(const std::string& message);

  const Environment& environment_;
  CacheBudget budget_;
  std::deque<Stage> stages_;
  std::map<std::string, Target> targets_;
  /// The kinds of line that may come between the header and the end.
  std::vector<std::string> kinds_{"source", "store"};
  std::set<std::string> warnings_;
  bool begun_ = false;
  bool ended_ = false;
  std::uint64_t entries_ = 0;
};

}  // namespace millrace::detail
