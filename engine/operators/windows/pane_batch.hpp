#pragma once

#include <array>
#include <string>

#include <millrace/engine/operators/windows/aggregator.hpp>
#include <millrace/engine/operators/windows/pane_key.hpp>
#include <millrace/state/object_map.hpp>

namespace millrace::detail {

/// Prefetches the panes of a whole batch before it updates the first.
///
/// The input pushes the panes out of the CPU's caches, so an update spends most of its time waiting for one entry to
/// load. Thirty such loads at once take little longer than one.
class PaneBatch {
 public:
  explicit PaneBatch(const Aggregator& aggregator) : aggregator_(aggregator) {}

  /// `pane_of(record)` returns the span of a record's pane, and `update(record, key)` is then called with that pane's
  /// `HashedKey`. The entries are prefetched from `panes`.
  template <class PaneOf, class Update>
  void process(Records records, const ObjectMap& panes, const PaneOf& pane_of, const Update& update) {
    std::size_t count = 0;
    const auto make_key = [&](const Record& record) {
      pane_key::assign(keys_[count], pane_of(record));
      aggregator_.append_key_of(record, keys_[count]);
      ++count;
    };
    const auto update_all = [&] {
      // Each pass is a short loop of its own, so that the processor has many of its loads under way at once.
      for (std::size_t index = 0; index < count; ++index) hashed_[index] = HashedKey(keys_[index]);
      for (std::size_t index = 0; index < count; ++index) panes.prefetch(hashed_[index]);
      const HashedKey* key = hashed_.data();
      for_each_record(records.first(count), [&](const Record& record) { update(record, *key++); });
    };
    in_two_passes([&] { for_each_record(records, make_key); }, update_all);
  }

 private:
  const Aggregator& aggregator_;
  std::array<std::string, max_batch_size> keys_;
  std::array<HashedKey, max_batch_size> hashed_;
};

}  // namespace millrace::detail
