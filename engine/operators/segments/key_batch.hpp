#pragma once

#include <array>
#include <span>
#include <string>

#include <millrace/engine/graph/operator.hpp>
#include <millrace/state/object_map.hpp>

namespace millrace::detail {

/// Prefetches the state of a whole batch before it processes the first record.
///
/// The input pushes the state out of the CPU's caches, so a record spends most of its time waiting for one entry to
/// load. Thirty such loads at once take little longer than one.
class KeyBatch {
 public:
  /// `assign_key(record, key)` sets a string to a record's key. `state.prefetch` is called with all the keys, and then
  /// `act(record, key)` for each record with its `HashedKey`.
  template <class State, class AssignKey, class Act>
  void process(Records records, const State& state, const AssignKey& assign_key, const Act& act) {
    std::size_t count = 0;
    const auto make_key = [&](const Record& record) {
      assign_key(record, keys_[count]);
      ++count;
    };
    const auto act_on_all = [&] {
      // Each pass is a short loop of its own, so that the processor has many of its loads under way at once.
      for (std::size_t index = 0; index < count; ++index) hashed_[index] = HashedKey(keys_[index]);
      prefetch(state, std::span(hashed_).first(count));
      const HashedKey* key = hashed_.data();
      for_each_record(records.first(count), [&](const Record& record) { act(record, *key++); });
    };
    in_two_passes([&] { for_each_record(records, make_key); }, act_on_all);
  }

 private:
  static void prefetch(const ObjectMap& entries, std::span<const HashedKey> keys) {
    for (const HashedKey& key : keys) entries.prefetch(key);
  }
  static void prefetch(const auto& state, std::span<const HashedKey> keys) { state.prefetch(keys); }

  std::array<std::string, max_batch_size> keys_;
  std::array<HashedKey, max_batch_size> hashed_;
};

}  // namespace millrace::detail
