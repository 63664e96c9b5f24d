#pragma once

#include <cstdint>
#include <map>
#include <ranges>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <millrace/engine/shuffle/frame.hpp>
#include <millrace/state/part_reader.hpp>

namespace millrace::detail {

/// A sorted run: accumulators of one pane, in the order of their keys, packed into blocks. See `PaneRuns`.
struct Run {
  static constexpr char blocks_part = 'B';
  static constexpr char directory_part = 'U';

  /// Returns the run's key in the directory. The keys of its blocks start with it.
  [[nodiscard]] std::string key() const;

  Span pane;
  std::int64_t id = 0;

  /// Runs sort as their keys do.
  friend bool operator<(const Run& one, const Run& other) {
    return std::tie(one.pane.last, one.pane.first, one.id) < std::tie(other.pane.last, other.pane.first, other.id);
  }
};

/// All the runs of a store, with their sizes in bytes.
using RunDirectory = std::map<Run, std::int64_t>;

[[nodiscard]] RunDirectory read_run_directory(const PartReader& directory);

[[nodiscard]] inline auto runs_of(const RunDirectory& runs, Span pane) {
  return std::ranges::subrange(runs.lower_bound({pane, 0}), runs.lower_bound({pane, INT64_MAX}));
}

/// Reads one run, for its operator or for a query. Its limits are those of `PartReader::Cursor`.
class RunCursor {
 public:
  /// Begins at the first key that is not below `from`.
  RunCursor(const PartReader& blocks, const Run& run, std::string_view from);

  [[nodiscard]] bool valid() const { return item_at_ < block_.size(); }
  /// These two are valid until the cursor moves. The accumulator is in the stored format.
  [[nodiscard]] std::string_view key() const { return std::string_view(block_).substr(key_at_, key_size_); }
  [[nodiscard]] std::string_view accumulator() const {
    return std::string_view(block_).substr(accumulator_at_, next_at_ - accumulator_at_);
  }
  void next();

  /// The keys of the blocks that the cursor has left behind.
  [[nodiscard]] const std::vector<std::string>& passed_blocks() const { return passed_blocks_; }
  /// The key of the current block, and its items from the current one on.
  [[nodiscard]] std::string_view block_key() const { return blocks_.key(); }
  [[nodiscard]] std::string_view rest_of_block() const { return std::string_view(block_).substr(item_at_); }

 private:
  void load_block();
  void read_item();

  PartReader::Cursor blocks_;
  std::vector<std::string> passed_blocks_;
  std::string block_;
  /// Positions in `block_`.
  std::size_t item_at_ = 0;
  std::size_t key_at_ = 0;
  std::size_t key_size_ = 0;
  std::size_t accumulator_at_ = 0;
  std::size_t next_at_ = 0;
};

}  // namespace millrace::detail
