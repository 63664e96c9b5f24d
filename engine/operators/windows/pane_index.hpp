#pragma once

#include <set>
#include <utility>
#include <vector>

#include <millrace/engine/operators/windows/grid.hpp>
#include <millrace/state/store.hpp>

namespace millrace::detail {

/// The spans of a store's panes, by their first windows. The store has them by their last, so that finding a window's
/// panes there would mean a look at all that it overlaps. This looks at each once, and is not stored.
class PaneIndex {
 public:
  /// Call it when a pane with this last window may have been added to the store.
  void search_again_from(std::int64_t last) { searched_to_ = std::min(searched_to_, last); }

  void insert(Span pane) { spans_.emplace(pane.first, pane.last); }
  void erase(Span pane) { spans_.erase({pane.first, pane.last}); }

  /// Returns the first window from `start` on that has panes, or `Grid::above_all`, and sets `panes` to them, earliest
  /// first. No window is longer than `size`, and `start` never goes back.
  std::int64_t next_window(Store& store, std::int64_t start, std::int64_t size, std::vector<Span>& panes);

 private:
  /// The first window and the last.
  std::set<std::pair<std::int64_t, std::int64_t>> spans_;
  /// It has all spans whose last window is before this.
  std::int64_t searched_to_ = Grid::below_all;
};

}  // namespace millrace::detail
