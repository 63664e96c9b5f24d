#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace millrace::detail {

/// Passes over the keys of several sorted cursors in order, and gives all the cursors that are at the same key
/// together. A `Cursor` has `valid`, `key` and `next`.
template <class Cursor>
class KeyMerge {
 public:
  /// The cursors must stay where they are in memory, and only this object may move them on.
  explicit KeyMerge(std::span<Cursor> cursors) {
    for (Cursor& cursor : cursors) {
      if (cursor.valid()) wait(cursor);
    }
    take_lowest();
  }

  [[nodiscard]] bool valid() const { return !current_.empty(); }
  [[nodiscard]] std::string_view key() const { return key_; }
  /// Returns the cursors that are at `key`, in their original order.
  [[nodiscard]] std::span<Cursor* const> cursors() const { return current_; }

  /// Cursors that share one key often share the next as well. Those stay out of the heap.
  void next() {
    std::size_t kept = 0;
    for (Cursor* cursor : current_) {
      cursor->next();
      if (!cursor->valid()) continue;
      const int order = kept == 0 ? -1 : cursor->key().compare(key_);
      if (order > 0) {
        wait(*cursor);
        continue;
      }
      if (order < 0) {
        while (kept > 0) wait(*current_[--kept]);
        key_ = cursor->key();
      }
      current_[kept++] = cursor;
    }
    current_.resize(kept);
    take_lowest();
  }

 private:
  using Waiting = std::pair<std::string_view, Cursor*>;

  void wait(Cursor& cursor) {
    waiting_.emplace_back(cursor.key(), &cursor);
    std::ranges::push_heap(waiting_, std::greater(), &Waiting::first);
  }

  void take_lowest() {
    if (waiting_.empty() || (valid() && key_ < waiting_.front().first)) return;
    if (!valid() || key_ != waiting_.front().first) {
      for (; valid(); current_.pop_back()) wait(*current_.back());
      key_ = waiting_.front().first;
    }
    for (; !waiting_.empty() && waiting_.front().first == key_; waiting_.pop_back()) {
      current_.push_back(waiting_.front().second);
      std::ranges::pop_heap(waiting_, std::greater(), &Waiting::first);
    }
    std::ranges::sort(current_);
  }

  std::vector<Cursor*> current_;
  std::string_view key_;
  /// The other valid cursors, as a heap with the lowest key on top.
  std::vector<Waiting> waiting_;
};

}  // namespace millrace::detail
