#pragma once

#include <optional>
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
  PaneRuns(TaskContext& context, const std::string& name, const Aggregator& aggregator);

  /// Returns the buffered accumulator for a pane's key (pane_key.hpp), ready to be changed.
  [[nodiscard]] Entry& update(const HashedKey& key);
  /// Returns the earliest window that has records in the buffer, or `Grid::above_all`.
  [[nodiscard]] std::int64_t first_buffered() const { return first_buffered_; }
  /// Writes the buffer as one run for each pane.
  void flush();

  /// Sorted as panes are.
  [[nodiscard]] const std::vector<Run>& all() const { return runs_; }
  [[nodiscard]] RunCursor read(const Run& run, std::string_view from) const { return {reader_, run, from}; }

  /// These erase blocks whose keys a cursor has given, and all the runs of a pane. No cursor may be alive.
  void erase_blocks(std::span<const std::string> keys);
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

  [[nodiscard]] Run new_run(Span pane) const;
  void resize(const Run& run, std::int64_t more_bytes);
  void remove(const Run& run);
  [[nodiscard]] std::optional<Merge> choose_merge() const;
  void merge_step(std::size_t most_items);
  [[nodiscard]] std::string_view merged(std::span<RunCursor* const> cursors);

  const Aggregator& aggregator_;
  CacheBudget& budget_;
  std::size_t block_bytes_;
  Store& blocks_;
  Store& directory_;
  PartReader reader_{blocks_};
  std::vector<Run> runs_;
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
