#pragma once

#include <array>
#include <deque>
#include <span>
#include <string>

#include <millrace/engine/context/rethrow.hpp>
#include <millrace/engine/operators/windows/aggregator.hpp>
#include <millrace/engine/operators/windows/pane_key.hpp>
#include <millrace/state/object_map.hpp>

namespace millrace::detail {

/// Holds a few records back, each in an accumulator of its own, so that their panes can be prefetched together.
///
/// The input pushes the panes out of the CPU's caches, so an update spends most of its time waiting for one entry to
/// load. Thirty such loads at once take little longer than one.
class PrefetchBatch {
 public:
  /// Returns whether the aggregate allows an extra accumulator and an extra merge for each record, and both are cheap.
  [[nodiscard]] static bool suits(const Aggregator& aggregator) {
    return aggregator.traits().combines && !owns_heap(aggregator.layout());
  }

  explicit PrefetchBatch(const Aggregator& aggregator) : aggregator_(aggregator) {
    for (Held& held : held_) held.accumulator = &accumulators_.emplace_back(aggregator);
  }

  /// Returns true if the batch is now full, and must be drained.
  [[nodiscard]] bool add(Span pane, const Record& record) {
    Held& held = held_[size_];
    held.key.erase(pane_key::head_size);
    pane_key::set_span(held.key, pane);
    aggregator_.append_key_of(record, held.key);
    aggregator_.add(held.accumulator->reset(), record);
    return ++size_ == held_.size();
  }

  /// Merges each record into the `Entry&` that `entry_for` returns for its pane key. The entries are prefetched from
  /// `panes`.
  template <class EntryFor>
  void drain(const ObjectMap& panes, const EntryFor& entry_for) {
    const std::span<Held> all(held_.data(), std::exchange(size_, 0));
    for (const Held& held : all) panes.prefetch(held.key);
    try {
      for (const Held& held : all) aggregator_.merge(entry_for(held.key).object(), held.accumulator->get());
    } catch (...) {
      rethrow_as_fault("a merge of accumulators");
    }
  }

 private:
  struct Held {
    std::string key = pane_key::make({});
    Scratch* accumulator = nullptr;
  };

  const Aggregator& aggregator_;
  std::deque<Scratch> accumulators_;
  std::array<Held, 32> held_;
  std::size_t size_ = 0;
};

}  // namespace millrace::detail
