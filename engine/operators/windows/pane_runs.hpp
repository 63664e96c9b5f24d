#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/operators/windows/aggregator.hpp>
#include <millrace/engine/operators/windows/grid.hpp>
#include <millrace/engine/operators/windows/run_cursor.hpp>

namespace millrace::detail {

/// An entry for each of millions of keys costs a read of the disk, a changelog record and a tombstone. If an aggregate
/// combines and gives only final results, none of that is needed. Records go into fresh accumulators in a buffer, and
/// each commit writes that buffer as sorted runs. A window merges the runs when it closes.
///
/// Runs of about the same size are merged in the meantime, so that there are never many. That happens in small steps,
/// and between any two steps every record is in exactly one run.
class PaneRuns {
 public:
  /// `keep` applies to the blocks.
  PaneRuns(TaskContext& context, const std::string& name, const Aggregator& aggregator, Store::Keep keep);

  /// Returns the buffered accumulator for a pane's key (pane_key.hpp), ready to be changed.
  [[nodiscard]] Entry& update(const HashedKey& key);
  /// Returns the earliest window that has records in the buffer, or `Grid::above_all`.
  [[nodiscard]] std::int64_t first_buffered() const { return first_buffered_; }
  /// Writes the buffer as one run for each pane.
  void flush();

  [[nodiscard]] const RunDirectory& all() const { return runs_; }
  /// Returns the panes that have gained a run since the last call. The first call returns all panes.
  [[nodiscard]] std::vector<Span> take_new_panes() { return std::exchange(new_panes_, {}); }
  [[nodiscard]] RunCursor read(const Run& run, std::string_view from) const { return {reader_, run, from}; }

  /// Erases all the items that the cursor has passed. After that, the cursor must not move.
  void erase_passed(const RunCursor& cursor);
  /// Forgets the runs of a pane, once all their items have been erased.
  void erase(Span pane);

  /// Does some merging, in proportion to what has been written. Do not call it while a window is half closed.
  void merge_some();

 private:
  class Writer;

  /// A merge of several runs into a new one.
  struct Merge {
    Run output;
    std::vector<Run> inputs;
    /// The inputs have no key below this.
    std::string from;
  };

  void resize(const Run& run, std::int64_t more_bytes);
  void remove(const Run& run);
  [[nodiscard]] std::optional<Merge> choose_merge();
  std::size_t merge_step(std::size_t most_items);
  [[nodiscard]] std::string_view merged(std::span<RunCursor* const> cursors);

  const Aggregator& aggregator_;
  CacheBudget& budget_;
  std::size_t block_bytes_;
  Store& blocks_;
  Store& directory_;
  PartReader reader_{blocks_};
  RunDirectory runs_;
  std::int64_t next_id_ = 0;
  std::vector<Span> new_panes_;
  /// The panes that may have enough runs for a merge, each as a run with the id 0.
  std::set<Run> crowded_;
  std::optional<ObjectMap> buffer_;
  std::vector<Entry*> buffered_;
  std::int64_t first_buffered_ = Grid::above_all;
  std::optional<Merge> merge_;
  /// How many items `merge_some` may still merge.
  std::size_t credit_ = 0;
  Scratch sum_;
  Scratch part_;
  std::string stored_;
};

}  // namespace millrace::detail
