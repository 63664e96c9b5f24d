#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <tuple>
#include <vector>

#include <millrace/dsl/records.hpp>
#include <millrace/engine/operators/processors/user_processor.hpp>

// A processor's stores, as its callbacks see them. Each object is valid only during the callback, and holds only the
// entries that its own task has written. A pointer or a reference to a value is valid until the callback returns or the
// value is erased.
namespace millrace {

/// A processor's store of values by key, sorted by key. Declare it with `Processor::store`. It holds only the entries
/// of the current task, and is valid only during the callback.
template <class K, class V>
class KeyValueStore {
 public:
  KeyValueStore(detail::ProcessorCall& call, std::size_t number) : call_(call), number_(number) {}

  /// Returns the key's value, or null if there is none.
  [[nodiscard]] const V* get(const K& key) const { return static_cast<const V*>(call_.find(number_, &key)); }
  /// Returns the key's value, to be changed in place. If there is none, a value-initialized one is added.
  V& update(const K& key) const { return update_at(key, call_.effective_time()); }
  void put(const K& key, V value) const { update(key) = std::move(value); }
  void erase(const K& key) const { call_.erase(number_, &key); }

  /// Returns copies of the first `most` entries with keys in `[from, to)`. Pass `std::nullopt` to leave out a bound.
  [[nodiscard]] std::vector<KeyValue<K, V>> range(const std::optional<K>& from, const std::optional<K>& to,
                                                  std::size_t most = std::numeric_limits<std::size_t>::max()) const {
    std::vector<KeyValue<K, V>> found;
    call_.scan(number_, from ? &*from : nullptr, to ? &*to : nullptr, most, [&](const void* key, const void* value) {
      found.push_back({detail::as<K>(key), detail::as<V>(value)});
    });
    return found;
  }

 private:
  template <class, class>
  friend class WindowStore;
  template <class, class>
  friend class SessionStore;

  /// The entry's retention counts from `time`.
  V& update_at(const K& key, Time time) const { return *static_cast<V*>(call_.update(number_, &key, time)); }

  detail::ProcessorCall& call_;
  std::size_t number_;
};

/// A processor's store of values by key and time. Declare it with `Processor::window_store`. An entry is deleted once
/// the store's retention has passed since the entry's time.
template <class K, class V>
class WindowStore {
 public:
  using Key = std::pair<K, Time>;
  struct Entry {
    Time start;
    V value;
  };

  WindowStore(detail::ProcessorCall& call, std::size_t number) : entries_(call, number) {}

  /// Returns the value for this key and time, or null if there is none.
  [[nodiscard]] const V* get(const K& key, Time start) const { return entries_.get({key, start}); }
  /// Returns the value for this key and time, to be changed in place. If there is none, a value-initialized one is
  /// added.
  V& update(const K& key, Time start) const { return entries_.update_at({key, start}, start); }
  void put(const K& key, Time start, V value) const { update(key, start) = std::move(value); }
  void erase(const K& key, Time start) const { entries_.erase({key, start}); }

  /// Returns copies of the key's values with times in `[from, to)`, earliest first.
  [[nodiscard]] std::vector<Entry> fetch(const K& key, Time from, Time to) const {
    std::vector<Entry> found;
    for (auto& [place, value] : entries_.range(Key{key, from}, Key{key, to}))
      found.push_back({place.second, std::move(value)});
    return found;
  }

 private:
  KeyValueStore<Key, V> entries_;
};

/// A processor's store of values by key and time span, `[start, end]`. Declare it with `Processor::session_store`. An
/// entry is deleted once the store's retention has passed since the end of its span.
template <class K, class V>
class SessionStore {
 public:
  /// The stored key is (key, end, start), so that a key's sessions are sorted by their ends.
  using Key = std::tuple<K, Time, Time>;
  struct Entry {
    Time start;
    Time end;
    V value;
  };

  SessionStore(detail::ProcessorCall& call, std::size_t number) : entries_(call, number) {}

  void put(const K& key, Time start, Time end, V value) const {
    entries_.update_at({key, end, start}, end) = std::move(value);
  }
  void erase(const K& key, Time start, Time end) const { entries_.erase({key, end, start}); }

  /// Returns copies of the key's sessions that overlap `[from, to]`, ordered by their ends.
  [[nodiscard]] std::vector<Entry> find(const K& key, Time from, Time to) const {
    std::vector<Entry> found;
    for (auto& [place, value] : entries_.range(Key{key, from, Time::min()}, Key{key, Time::max(), Time::max()})) {
      if (get<2>(place) <= to) found.push_back({get<2>(place), get<1>(place), std::move(value)});
    }
    return found;
  }

 private:
  KeyValueStore<Key, V> entries_;
};

}  // namespace millrace
