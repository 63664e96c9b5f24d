#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include <boost/container_hash/hash.hpp>
#include <boost/intrusive/set_hook.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include <millrace/codec/reflect/short_text.hpp>
#include <millrace/state/cache_budget.hpp>
#include <millrace/state/object_type.hpp>

namespace millrace::detail {

/// One cached entry of a store. Its key and its typed object follow this header in the same allocation, so that a
/// lookup touches few cache lines.
struct alignas(ObjectType::alignment) Entry
    : boost::intrusive::set_base_hook<boost::intrusive::optimize_size<true>,
                                      boost::intrusive::link_mode<boost::intrusive::normal_link>> {
  static constexpr std::uint32_t clean = UINT32_MAX;

  [[nodiscard]] std::string_view key() const { return {reinterpret_cast<const char*>(this + 1), key_size}; }
  [[nodiscard]] void* object() { return reinterpret_cast<char*>(this + 1) + padded(key_size); }
  template <class T>
  [[nodiscard]] T& as() {
    return *static_cast<T*>(object());
  }
  [[nodiscard]] static std::size_t padded(std::size_t size) {
    return (size + alignof(Entry) - 1) & ~(alignof(Entry) - 1);
  }

  /// Two numbers that are stored with the object. The operator that owns the store decides what they mean.
  std::array<std::int64_t, 2> marks{};
  /// The heap bytes that the object owned when it was last measured.
  std::size_t heap = 0;
  std::uint32_t key_size = 0;
  std::uint32_t updates = 0;
  /// The entry's index in its store's list of dirty entries, or `clean`.
  std::uint32_t dirty_slot = clean;
  /// True if the changelog holds this key, so that erasing the entry must write a tombstone.
  bool logged : 1 = false;
  bool erased : 1 = false;
  /// True while the entry is in the unsorted list of `KeyOrder`.
  bool unsorted : 1 = false;
  bool recently_used = false;
  /// A flag for the operator's own use. It is not stored, but keeps its value at least until the next commit.
  bool noted = false;
};

/// A key with its hash, for a caller that prefetches the key's entry before it looks the key up.
struct HashedKey {
  HashedKey() = default;
  explicit HashedKey(std::string_view key) : bytes(key), hash(boost::hash<std::string_view>()(key)) {}

  std::string_view bytes;
  std::size_t hash = 0;
};

/// A hash table from key bytes to typed objects, which charges their memory to a budget. An entry never moves.
class ObjectMap {
  /// A key for `prefetch`. It matches the first candidate that the table finds for its hash, without reading that
  /// entry.
  struct Guess {
    std::size_t hash;
  };

  struct Hash {
    using is_transparent = void;
    using is_avalanching = std::true_type;
    std::size_t operator()(const Entry* entry) const { return HashedKey(entry->key()).hash; }
    std::size_t operator()(const HashedKey& key) const { return key.hash; }
    std::size_t operator()(Guess guess) const { return guess.hash; }
  };

  struct Equal {
    using is_transparent = void;
    bool operator()(const Entry* one, const Entry* other) const { return one->key() == other->key(); }
    bool operator()(const HashedKey& key, const Entry* entry) const { return same_text(key.bytes, entry->key()); }
    bool operator()(Guess /*guess*/, const Entry* /*entry*/) const { return true; }
  };

 public:
  ObjectMap(const ObjectType& type, CacheBudget& budget);
  ObjectMap(const ObjectMap&) = delete;
  ObjectMap& operator=(const ObjectMap&) = delete;
  ~ObjectMap();

  [[nodiscard]] Entry* find(std::string_view key) const { return find(HashedKey(key)); }
  [[nodiscard]] Entry* find(const HashedKey& key) const {
    const auto found = entries_.find(key);
    return found == entries_.end() ? nullptr : *found;
  }

  /// Starts to load the key's entry into the CPU cache. Call this shortly before `find`.
  void prefetch(const HashedKey& key) const { prefetch(key, std::min<std::size_t>(type_.size(), 128)); }

  /// Does the same for an object of which this many bytes are needed.
  void prefetch(const HashedKey& key, std::size_t object_bytes) const {
    const auto found = entries_.find(Guess{key.hash});
    if (found == entries_.end()) return;
    for (std::size_t ahead = 32; ahead < sizeof(Entry) + key.bytes.size() + object_bytes + 64; ahead += 64)
      __builtin_prefetch(reinterpret_cast<const char*>(*found) + ahead, 1);
  }

  /// Adds an entry whose object has the initial value. The key must not be in the map.
  Entry& insert(std::string_view key);
  void erase(Entry& entry);
  /// Makes an erased entry live again, with the initial value.
  void reset(Entry& entry);

  /// Call this before changing an object. Measuring an object's heap means walking the object, so it is measured only
  /// after its 1st, 2nd, 4th, 8th, ... change.
  void will_change(Entry& entry) {
    if (!grows_) return;
    if (unmeasured_ != nullptr) measure(*unmeasured_);
    ++entry.updates;
    if ((entry.updates & (entry.updates - 1)) == 0) unmeasured_ = &entry;
  }
  void measure(Entry& entry);

  [[nodiscard]] const ObjectType& type() const { return type_; }
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  [[nodiscard]] std::size_t fixed_bytes(std::size_t key_size) const;
  void charge(std::size_t added, std::size_t freed);
  void release(Entry& entry);

  const ObjectType& type_;
  CacheBudget& budget_;
  bool grows_;
  Entry* unmeasured_ = nullptr;
  std::size_t bytes_ = 0;
  boost::unordered_flat_set<Entry*, Hash, Equal> entries_;
};

}  // namespace millrace::detail
