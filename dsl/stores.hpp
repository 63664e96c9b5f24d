#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <tuple>
#include <vector>

#include <millrace/dsl/records.hpp>
#include <millrace/engine/operators/processors/user_processor.hpp>

// A processor's stores, as its callbacks see them. Each lasts as long as the call, and holds only what its own task has
// put there. A pointer or a reference to a value lasts until the call ends or the value is erased.
namespace millrace {

/// Values by key, in the order of the keys.
template <class K, class V>
class KeyValueStore {
 public:
  KeyValueStore(detail::ProcessorCall& call, std::size_t number) : call_(call), number_(number) {}

  /// Null if there is none.
  [[nodiscard]] const V* get(const K& key) const { return static_cast<const V*>(call_.find(number_, &key)); }
  /// The value to change in place, value-initialized if there was none.
  V& update(const K& key) const { return *static_cast<V*>(call_.update(number_, &key, call_.effective_time())); }
  void put(const K& key, V value) const { update(key) = std::move(value); }
  void erase(const K& key) const { call_.erase(number_, &key); }

  /// Copies of the first `most` entries with keys in `[from, to)`. An empty bound is none.
  [[nodiscard]] std::vector<KeyValue<K, V>> range(const std::optional<K>& from, const std::optional<K>& to,
                                                  std::size_t most = std::numeric_limits<std::size_t>::max()) const {
    std::vector<KeyValue<K, V>> found;
    call_.scan(number_, from ? &*from : nullptr, to ? &*to : nullptr, most, [&](const void* key, const void* value) {
      found.push_back({detail::as<K>(key), detail::as<V>(value)});
    });
    return found;
  }

 private:
  detail::ProcessorCall& call_;
  std::size_t number_;
};

/// Values by key and time. Each is forgotten when the store's retention has gone by since its time.
template <class K, class V>
class WindowStore {
 public:
  using Key = std::pair<K, Time>;
  struct Entry {
    Time start;
    V value;
  };

  WindowStore(detail::ProcessorCall& call, std::size_t number) : call_(call), number_(number), entries_(call, number) {}

  [[nodiscard]] const V* get(const K& key, Time start) const { return entries_.get({key, start}); }
  V& update(const K& key, Time start) const {
    const Key place{key, start};
    return *static_cast<V*>(call_.update(number_, &place, start));
  }
  void put(const K& key, Time start, V value) const { update(key, start) = std::move(value); }
  void erase(const K& key, Time start) const { entries_.erase({key, start}); }

  /// Copies of the key's values with times in `[from, to)`, earliest first.
  [[nodiscard]] std::vector<Entry> fetch(const K& key, Time from, Time to) const {
    std::vector<Entry> found;
    for (auto& [place, value] : entries_.range(Key{key, from}, Key{key, to}))
      found.push_back({place.second, std::move(value)});
    return found;
  }

 private:
  detail::ProcessorCall& call_;
  std::size_t number_;
  KeyValueStore<Key, V> entries_;
};

/// Values by key and span of time, `[start, end]`. Each is forgotten when the store's retention has gone by since its
/// end.
template <class K, class V>
class SessionStore {
 public:
  /// The end comes before the start.
  using Key = std::tuple<K, Time, Time>;
  struct Entry {
    Time start;
    Time end;
    V value;
  };

  SessionStore(detail::ProcessorCall& call, std::size_t number)
      : call_(call), number_(number), entries_(call, number) {}

  void put(const K& key, Time start, Time end, V value) const {
    const Key place{key, end, start};
    *static_cast<V*>(call_.update(number_, &place, end)) = std::move(value);
  }
  void erase(const K& key, Time start, Time end) const { entries_.erase({key, end, start}); }

  /// Copies of the key's sessions that touch `[from, to]`, by their ends.
  [[nodiscard]] std::vector<Entry> find(const K& key, Time from, Time to) const {
    std::vector<Entry> found;
    for (auto& [place, value] : entries_.range(Key{key, from, Time::min()}, Key{key, Time::max(), Time::max()})) {
      if (get<2>(place) <= to) found.push_back({get<2>(place), get<1>(place), std::move(value)});
    }
    return found;
  }

 private:
  detail::ProcessorCall& call_;
  std::size_t number_;
  KeyValueStore<Key, V> entries_;
};

}  // namespace millrace
