#pragma once

#include <optional>
#include <string>
#include <vector>

#include <millrace/engine/operators/segments/key_batch.hpp>
#include <millrace/engine/operators/windows/grid.hpp>
#include <millrace/engine/operators/windows/pane_cursor.hpp>
#include <millrace/engine/operators/windows/pane_index.hpp>
#include <millrace/engine/operators/windows/pane_runs.hpp>
#include <millrace/engine/operators/windows/window_output.hpp>

namespace millrace::detail {

/// Tumbling, hopping, cumulating and calendar windows.
///
/// If the aggregate combines and only final results are wanted, a record updates one pane, however many windows contain
/// it. A window is merged from its panes when it closes. Otherwise each window is a pane of its own.
///
/// A long window with a short hop would be merged from thousands of panes. So a key's newest 4, 16, 64, ... panes are
/// rolled up into one pane, which serves the windows that contain them all. The original panes then serve only the
/// windows after those.
///
/// When a cumulating window closes, each key's panes are merged into one pane that spans the whole period.
///
/// Once shared panes have very many keys, further keys go into `PaneRuns`, and not into entries of their own.
class FixedWindows final : public WindowStore {
 public:
  static constexpr char panes_part = 'w';
  static constexpr char progress_part = 'p';
  static constexpr std::string_view closing_name = "closing";

  /// Returns the first window of `key` that is still open when the closing scan has reached `start` and `at_key`. The
  /// window at `start` is already closed for the keys below `at_key`. A pane does not tell this, because it stays until
  /// its last window closes.
  [[nodiscard]] static std::int64_t first_unclosed(const Grid& grid, std::int64_t start, std::string_view at_key,
                                                   std::string_view key) {
    return key < at_key ? grid.next(start) : start;
  }

  FixedWindows(TaskContext& context, WindowedAggregate aggregate, std::optional<Duration> retention);

  void receive(const Record& record, int input) override;
  void receive_batch(Records records, int input) override;
  Time advance(const Advance& advance) override;
  void correct(std::string_view correction) override { output_.correct(correction); }
  [[nodiscard]] Time due_at() const override;
  void flush() override;

  void list(const Visit& visit) override;
  void put(const StoredWindow& window) override;
  [[nodiscard]] Time closed_to() const override;
  void close_to(Time time) override;

 private:
  /// A scan of the windows in the order of their starts, and then of their keys. It can stop at any point, and continue
  /// after a restart.
  struct Scan {
    /// The scan's key in the progress store.
    std::string_view name;
    /// True for the scan that closes windows, and false for the one that sends results on time.
    bool closes = false;
    /// The scan has finished every window before this one.
    std::int64_t start = Grid::below_all;
    /// The key at which to continue in that window. Empty if the window has not been begun.
    std::string key;
    /// A lower bound on the start of the next window that holds anything.
    std::int64_t earliest = Grid::below_all;
    /// The panes of the window at `earliest`. Finding them again in mid-window would mean skipping deleted entries.
    std::vector<Span> panes;
    PaneIndex index;
  };

  Scan load(std::string_view name, bool closes);
  void save(const Scan& scan);
  [[nodiscard]] std::int64_t first_accepting() const;
  [[nodiscard]] Span accept(Span windows);
  [[nodiscard]] Entry& pane_to_change(const HashedKey& key);
  void update(const HashedKey& key, const Record& record);
  bool run(Scan& scan, std::int64_t limit, std::size_t& effort);
  void find_next_window(Scan& scan, std::int64_t limit);
  bool pass_window(Scan& scan, std::size_t& effort);
  [[nodiscard]] std::vector<PaneCursor> open_panes(Scan& scan);
  void send_result(std::span<PaneCursor* const> parts, std::optional<Span> shared, Scan& scan);
  void erase_spent_runs(std::span<const PaneCursor> cursors, const Scan& scan, std::optional<Span> shared,
                        bool is_done);
  [[nodiscard]] void* accumulator_at(const PaneCursor& cursor);
  [[nodiscard]] const void* merge_panes(std::span<PaneCursor* const> parts, std::optional<Span> shared, Scan& scan);
  [[nodiscard]] const void* cumulate(std::span<PaneCursor* const> parts, Scan& scan);
  [[nodiscard]] bool rolls_up() const;
  [[nodiscard]] std::optional<Span> roll_up_after(std::int64_t start) const;
  void roll_up(std::span<PaneCursor* const> parts, Span shared, Scan& scan);
  [[nodiscard]] WindowBounds bounds(std::int64_t start) const { return grid_.bounds(start); }

  Grid grid_;
  bool shares_panes_;
  bool cumulates_panes_;
  Store& panes_;
  Store& progress_;
  WindowOutput output_;
  Scan closing_;
  Scan on_time_;
  /// Windows that start before this accept no records, because they had closed when the state was exported.
  std::int64_t first_unsealed_;
  Scratch merged_;
  Scratch decoded_;
  Spills spills_;
  /// Empty unless the aggregate can use runs.
  std::optional<PaneRuns> runs_;
  /// Once the cached panes take this much memory, new keys go into runs.
  std::size_t most_cached_bytes_;
  KeyBatch batch_;
  std::string key_;
};

}  // namespace millrace::detail
