#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include <millrace/dsl/stores.hpp>

// A processor's stores that keep a collection for each key. Every element has an entry of its own, so a collection may
// be larger than memory, and a commit writes only the elements that have changed.
namespace millrace {

/// A processor's store with a list of values for each key. Declare it with `Processor::list_store`.
template <class K, class V>
class ListStore {
 public:
  /// The stored key is the key and the value's position.
  using Key = std::pair<K, std::int64_t>;

  ListStore(detail::ProcessorCall& call, std::size_t number) : call_(call), number_(number), entries_(call, number) {}

  [[nodiscard]] std::size_t size(const K& key) const {
    const auto [begin, end] = call_.list_bounds(number_, &key);
    return static_cast<std::size_t>(end - begin);
  }

  /// Returns the value at this index, or null if the list is shorter.
  [[nodiscard]] const V* get(const K& key, std::size_t index) const {
    const auto [begin, end] = call_.list_bounds(number_, &key);
    return std::cmp_less(index, end - begin) ? entries_.get({key, begin + static_cast<std::int64_t>(index)}) : nullptr;
  }

  /// Returns copies of up to `most` values, beginning at index `from`.
  [[nodiscard]] std::vector<V> values(const K& key, std::size_t from = 0,
                                      std::size_t most = std::numeric_limits<std::size_t>::max()) const {
    std::vector<V> found;
    const auto [begin, end] = call_.list_bounds(number_, &key);
    if (std::cmp_greater_equal(from, end - begin)) return found;
    const Key first{key, begin + static_cast<std::int64_t>(from)};
    call_.scan_under(number_, &key, &first, std::min(most, static_cast<std::size_t>(end - first.second)),
                     [&](const void* /*key*/, const void* value) { found.push_back(detail::as<V>(value)); });
    return found;
  }

  void push_back(const K& key, V value) const {
    const auto [begin, end] = call_.list_bounds(number_, &key);
    entries_.put({key, end}, std::move(value));
    call_.set_list_bounds(number_, &key, {begin, end + 1});
  }

  /// Removes the first value and returns it. Returns nothing if the list is empty.
  std::optional<V> pop_front(const K& key) const {
    const auto [begin, end] = call_.list_bounds(number_, &key);
    if (begin == end) return std::nullopt;
    std::optional<V> first = *entries_.get({key, begin});
    entries_.erase({key, begin});
    call_.set_list_bounds(number_, &key, {begin + 1, end});
    return first;
  }

  /// Loads all the list's values in one step.
  void clear(const K& key) const {
    call_.erase_under(number_, &key);
    call_.set_list_bounds(number_, &key, {});
  }

 private:
  detail::ProcessorCall& call_;
  std::size_t number_;
  KeyValueStore<Key, V> entries_;
};

/// A processor's store with a map from `M` to `V` for each key. Declare it with `Processor::map_store`.
template <class K, class M, class V>
class MapStore {
 public:
  using Key = std::pair<K, M>;

  MapStore(detail::ProcessorCall& call, std::size_t number) : call_(call), number_(number), entries_(call, number) {}

  /// Returns the value in the key's map, or null if there is none.
  [[nodiscard]] const V* get(const K& key, const M& map_key) const { return entries_.get({key, map_key}); }
  /// Returns the value in the key's map, to be changed in place. If there is none, a value-initialized one is added.
  V& update(const K& key, const M& map_key) const { return entries_.update({key, map_key}); }
  void put(const K& key, const M& map_key, V value) const { update(key, map_key) = std::move(value); }
  void erase(const K& key, const M& map_key) const { entries_.erase({key, map_key}); }
  /// Loads all the map's entries in one step.
  void clear(const K& key) const { call_.erase_under(number_, &key); }

  /// Returns copies of up to `most` entries of the key's map, in the order of their keys, beginning at `from`.
  [[nodiscard]] std::vector<KeyValue<M, V>> entries(const K& key, const std::optional<M>& from = std::nullopt,
                                                    std::size_t most = std::numeric_limits<std::size_t>::max()) const {
    std::vector<KeyValue<M, V>> found;
    const std::optional<Key> first = from ? std::optional(Key{key, *from}) : std::nullopt;
    call_.scan_under(number_, &key, first ? &*first : nullptr, most, [&](const void* place, const void* value) {
      found.push_back({detail::as<Key>(place).second, detail::as<V>(value)});
    });
    return found;
  }

 private:
  detail::ProcessorCall& call_;
  std::size_t number_;
  KeyValueStore<Key, V> entries_;
};

}  // namespace millrace
