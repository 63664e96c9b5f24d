#pragma once

#include <set>
#include <utility>
#include <vector>

#include <millrace/engine/operators/windows/grid.hpp>
#include <millrace/state/store.hpp>

namespace millrace::detail {

/// An index of a store's panes, sorted by their first windows. The store sorts panes by their last windows, so finding
/// one window's panes there would mean reading every pane that overlaps it. This index reads each span only once. It is
/// kept in memory, and is rebuilt from the store after a restart.
class PaneIndex {
 public:
  /// Call this when a pane with this last window may have been added to the store.
  void search_again_from(std::int64_t last) { searched_to_ = std::min(searched_to_, last); }

  void insert(Span pane) { spans_.emplace(pane.first, pane.last); }
  void erase(Span pane) { spans_.erase({pane.first, pane.last}); }

  /// Returns the first window at or after `start` that has panes, or else `Grid::above_all`. Sets `panes` to that
  /// window's panes, earliest first. No window may be longer than `size`, and `start` must never decrease between
  /// calls.
  std::int64_t next_window(Store& store, std::int64_t start, std::int64_t size, std::vector<Span>& panes);

 private:
  /// Pairs of a pane's first window and its last.
  std::set<std::pair<std::int64_t, std::int64_t>> spans_;
  /// `spans_` has every span whose last window is before this.
  std::int64_t searched_to_ = Grid::below_all;
};

}  // namespace millrace::detail
