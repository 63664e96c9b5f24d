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

/// Builds every task's state from the lines of a state file, on empty disks. It writes to no topic until all the lines
/// have been found right.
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

  /// Throws `BadRecord`.
  void add(std::string_view text);

  /// Throws `BadRecord` if the last line has not come.
  void check_complete() const;

  /// Hands over each task's state, in pieces, and then its checkpoint.
  void finish(const ForTask<Changes>& write_state, const ForTask<Checkpoint>& write_checkpoint);

  [[nodiscard]] std::uint64_t windows() const { return windows_; }

 private:
  struct Slot {
    std::unique_ptr<StateBackend> backend;
    std::unique_ptr<OfflineTask> task;
    InputCheckpoint input;
    Offsets offsets;
    /// A source line has named its partition.
    bool named = false;
  };

  /// A sub-topology's tasks.
  struct Part {
    const Subtopology& subtopology;
    std::vector<Slot> slots;
  };

  struct Target {
    Target(Part& home, const Graph& graph, std::size_t at, const WindowedAggregate& windows);

    Part& part;
    std::size_t node;
    const WindowedAggregate& aggregate;
    Scratch key;
    Scratch accumulator;
    /// It takes the results of another store of the same task.
    bool chained;
    std::optional<Time> closed_to;
    Time whole_from = time_before_all;
    bool named = false;
  };

  void add_source(const StateLine& line);
  void add_store(const StateLine& line);
  void add_window(const StateLine& line, StoredWindow::Kind kind);
  Target& target_of(const StateLine& line);
  std::int32_t route(const StateLine& line, const Target& target, std::string_view key);
  static void place_unnamed_partitions(Part& part);
  [[nodiscard]] Checkpoint checkpoint_of(const Part& part, const Slot& slot) const;
  void spill();
  void warn_once(const std::string& message);

  const Environment& environment_;
  CacheBudget budget_;
  std::deque<Part> parts_;
  std::map<std::string, Target> targets_;
  std::set<std::string> warnings_;
  bool begun_ = false;
  bool ended_ = false;
  std::uint64_t windows_ = 0;
};

}  // namespace millrace::detail
