#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/operators/timers/timers.hpp>

namespace millrace::detail {

/// A stored priority queue of items, whose keys are distinct and start with a sortable time. An item needs no entry of
/// its own, and so no allocation, changelog record or tombstone.
///
/// New items go into a heap in memory, which a commit writes out as sorted blocks. A block is stored under its first
/// key. When that key is the lowest of all, the block is erased and its items go back into the heap.
class BlockQueue {
 public:
  struct Item {
    std::string_view key;
    std::string_view value;
  };

  BlockQueue(const TaskContext& context, std::string_view name, char part);

  void push(Item item);

  /// These have the meanings that `TimeQueue` gives them.
  [[nodiscard]] Time first_before(Time limit) { return blocks_.first_before(std::min(limit, first_in_heap())); }
  [[nodiscard]] Time bound() const { return std::min(blocks_.bound(), first_in_heap()); }
  void close_cursor() { blocks_.close_cursor(); }

  /// Call these only just after `first_before` has found an item. The item is valid until the next change.
  [[nodiscard]] Item front();
  void pop();

  /// Returns an empty string if all items are in blocks.
  [[nodiscard]] std::string_view first_value_in_memory() const {
    return heap_.empty() ? "" : item_at(heap_.front()).value;
  }

  /// Stores the items that are in memory. Call it from `Operator::flush`.
  void flush();

 private:
  struct Held {
    Time time;
    /// The item's position in `bytes_`.
    std::size_t at = 0;
  };

  [[nodiscard]] Time first_in_heap() const { return heap_.empty() ? time_after_all : heap_.front().time; }
  [[nodiscard]] Item item_at(Held held) const;
  [[nodiscard]] std::string_view encoded_at(Held held) const;
  [[nodiscard]] bool is_later(Held one, Held other) const;
  void add_to_heap(std::size_t at);
  void drop_popped_bytes();
  void update_charge() { charge_.set(bytes_.capacity() + heap_.capacity() * sizeof(Held)); }

  std::size_t block_bytes_;
  TimeQueue blocks_;
  BudgetCharge charge_;
  /// The items, encoded as in a block. Items that have left the heap stay here for a while, and take `popped_bytes_`.
  std::string bytes_;
  std::size_t popped_bytes_ = 0;
  std::vector<Held> heap_;
};

}  // namespace millrace::detail
