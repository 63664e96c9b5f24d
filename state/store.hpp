#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <millrace/codec/binary/wire.hpp>
#include <millrace/state/key_order.hpp>
#include <millrace/state/object_map.hpp>
#include <millrace/state/state_backend.hpp>

namespace millrace::detail {

/// Typed objects in key order: a write-back cache over one key prefix of a task's disk.
///
/// A record cannot afford a serializer or a disk, so objects are changed in place, and only those that are dirty at a
/// commit are serialized. An entry made and erased between two commits is never stored. The store knows the greatest
/// key that is on disk but not in memory, and looks up nothing above it: keys that start with a time soon leave that
/// bound behind, and a store that fits in memory loses it, by reading a little more of its disk at each commit.
///
/// An entry stays valid until it is erased or the task commits.
class Store {
 public:
  enum class Keep {
    /// Clean entries stay in memory while the budget allows.
    hot,
    /// Entries leave memory at each commit. For what is written once and seldom read.
    cold,
  };

  /// Walks live entries upward, from memory and disk as one. While it lives, the only entry of its range that may be
  /// erased is one that it has reached, and entries added to its range may be missed.
  class Cursor {
   public:
    /// Null past the end.
    [[nodiscard]] Entry* entry() const { return entry_; }
    void next();

   private:
    friend class Store;
    Cursor(Store& store, std::string_view from, std::size_t prefix_size, bool is_group);

    Store* store_;
    std::string prefix_;
    std::unique_ptr<StateBackend::Cursor> on_disk_;
    Entry* in_memory_ = nullptr;
    Entry* entry_ = nullptr;
  };

  /// A `tail_size` promises that every scan is of keys that agree in all but that many last bytes. See `KeyOrder`.
  Store(std::string prefix, const ObjectType& type, StateBackend& backend, CacheBudget& budget, Keep keep = Keep::hot,
        std::size_t tail_size = 0);

  /// Null if there is none. Call `will_change` before changing it.
  [[nodiscard]] Entry* find(std::string_view key);

  /// The entry to change, made with the initial value if there is none.
  Entry& update(std::string_view key) {
    ++budget_.look_ups;
    Entry* entry = objects_.find(key);
    if (entry == nullptr || entry->erased) entry = &load_or_make(key);
    will_change(*entry);
    return *entry;
  }

  void will_change(Entry& entry) {
    if (undo_) [[unlikely]]
      remember(entry.key(), &entry);
    entry.recently_used = true;
    if (entry.dirty_slot == Entry::clean) make_dirty(entry);
    objects_.will_change(entry);
  }

  void erase(Entry& entry);

  /// Reads the start of an entry's value on disk. Its object follows.
  [[nodiscard]] static std::array<std::int64_t, 2> read_marks(wire::Reader& value) {
    return {value.signed_varint(), value.signed_varint()};
  }

  [[nodiscard]] const std::string& prefix() const { return prefix_; }

  /// The entries that are in memory.
  [[nodiscard]] const ObjectMap& cached() const { return objects_; }

  /// The entries from `from` on whose keys share its first `prefix_size` bytes.
  [[nodiscard]] Cursor scan(std::string_view from, std::size_t prefix_size = 0) {
    return {*this, from, prefix_size, false};
  }

  /// The entries of `from`'s group, from it on. See `StateBackend::scan_group`.
  [[nodiscard]] Cursor scan_group(std::string_view from) { return {*this, from, group_of(from).size(), true}; }

  /// Serializes what is dirty. The changes must reach the disk before the store is used again.
  void collect(Changes& changes);

  /// From now on, keeps a copy of each entry as it was before its first change. End that with `release` or `undo`
  /// before a commit.
  void set_savepoint() { undo_.emplace(); }
  void release() { undo_.reset(); }
  /// Puts back all that has changed since the savepoint. No cursor may be alive.
  void undo();

  /// Lets clean entries go, the unused ones first, until at most `share` of the present bytes are left.
  void shrink(double share);

 private:
  struct Before {
    /// Empty if there was no such entry.
    std::optional<Scratch> object;
    decltype(Entry::marks) marks{};
  };

  void remember(std::string_view key, Entry* entry);
  [[nodiscard]] bool may_be_on_disk(std::string_view key) const { return uncached_bound_ && key <= *uncached_bound_; }
  [[nodiscard]] std::string_view on_disk(std::string_view key);
  Entry& insert(std::string_view key);
  Entry& load(std::string_view key, std::string_view value);
  Entry* find_on_disk(std::string_view key);
  Entry& load_or_make(std::string_view key);
  void make_dirty(Entry& entry);
  void remove(Entry& entry);
  void warm_up();

  std::string prefix_;
  StateBackend& backend_;
  CacheBudget& budget_;
  Keep keep_;
  ObjectMap objects_;
  KeyOrder ordered_;
  std::vector<Entry*> dirty_;
  std::optional<std::string> uncached_bound_;
  /// While it is warming up: all keys below this are in memory.
  std::optional<std::string> warm_below_;
  std::string disk_key_;
  std::optional<std::map<std::string, Before, std::less<>>> undo_;
};

}  // namespace millrace::detail
