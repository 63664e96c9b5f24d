#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/operators/over/over.hpp>
#include <millrace/state/store.hpp>

namespace millrace::detail {

/// For each key, a queue with the accumulator of each record in its frame. It gives the aggregate of the whole queue
/// with one merge, and needs no way to subtract, so it serves `min` as well as `sum`.
///
/// The oldest few items are the *front*, where each item has been merged with the later ones of the front. All other
/// items are merged into one accumulator, the *back*. The aggregate is the front's first item merged with the back.
///
/// The other items are also stored, in chunks of 16. When the front runs out, the next chunk takes its place, and the
/// back is computed again from a tree of the chunks' totals. That takes at most 30 merges for each level of the tree,
/// once in 16 records. So no step is long, and only a few entries of a queue need to be in memory.
///
/// The values of a `count_distinct` are kept out of the accumulators. Each has an entry that counts its records.
class FrameQueue {
 public:
  /// One key's queue. It points into the key's entry, which must be ready to be changed.
  struct Head {
    std::string_view key;
    FrameState& state;
    void* back;
  };

  FrameQueue(TaskContext& context, const OverAggregate& aggregate);

  /// Starts to load into the CPU's cache what `push` and `total` will need.
  static void prefetch(const Head& head) {
    __builtin_prefetch(head.state.front.data.data());
    __builtin_prefetch(head.state.tail.data.data() + head.state.tail.data.size(), 1);
  }

  void push(const Head& head, const Record& record, Time time);
  /// Erases all that the queue has stored outside its head.
  void clear(const Head& head);

  /// Removes the oldest item. Call it, and the two functions after it, only for a bounded frame that is not empty.
  void pop(const Head& head);
  [[nodiscard]] static Time oldest_time(const Head& head);
  /// Returns the time of the newest item of the front.
  [[nodiscard]] static Time end_of_front(const Head& head);

  /// Returns the accumulator of all the items. It is valid until the next call.
  [[nodiscard]] const void* total(const Head& head);

 private:
  void take_distinct_values(const Head& head, void* accumulator);
  void count_distinct_value(const Head& head, std::string_view value, int change);
  void complete_chunk(const Head& head);
  void refill(const Head& head);
  void erase_tree(const Head& head);
  void merge_range(const Head& head, int level, std::int64_t from, std::int64_t to);
  void merge_items(std::string_view items, std::int64_t from, std::int64_t to, void* into);
  void decode(std::string_view stored, void* into) const;
  void append_item(Time time, const void* accumulator, std::string_view distinct_values, std::string& out);
  [[nodiscard]] std::string_view node_key(const Head& head, int level, std::int64_t number);
  [[nodiscard]] Entry& node(const Head& head, int level, std::int64_t number);

  const OverAggregate& aggregate_;
  const ObjectType& accumulators_;
  Store& nodes_;
  Store& distinct_;
  Scratch one_;
  Scratch merged_;
  std::string distinct_values_;
  std::string stored_;
  std::string key_;
};

}  // namespace millrace::detail
