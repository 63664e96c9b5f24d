#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <millrace/codec/binary/wire.hpp>
#include <millrace/state/key_filter.hpp>
#include <millrace/state/key_order.hpp>
#include <millrace/state/object_map.hpp>
#include <millrace/state/state_backend.hpp>

namespace millrace::detail {

/// Serializing a value or reading the disk for every record would be too slow. So a store is a write-back cache of
/// typed objects, in key order, over one key prefix of the task's state backend.
///
/// Operators change objects in place, and a commit serializes only the dirty ones. An entry that is created and erased
/// between two commits is never written.
///
/// The store knows the greatest key that is on disk but not in memory, and never asks the backend for a key above that
/// bound. Keys that start with a time soon pass the bound. A store that fits in memory loads a little more at each
/// commit, until it needs no bound at all. Below the bound, a `KeyFilter` answers most lookups of absent keys.
///
/// An entry stays valid until it is erased or the task commits.
class Store {
 public:
  enum class Keep {
    /// Clean entries stay in memory while the budget allows.
    hot,
    /// Entries are evicted at each commit. Use this for data that is written once and seldom read.
    cold,
  };

  /// Iterates over the live entries in key order, merging those in memory with those on disk. While the cursor lives,
  /// an entry in its range may be erased only after the cursor has reached it. The cursor may miss entries that are
  /// added to its range.
  class Cursor {
   public:
    /// Returns the current entry, or null after the last one.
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

  /// A `tail_size` other than 0 promises that the keys of each scan differ only in that many last bytes. See
  /// `KeyOrder`.
  Store(std::string prefix, const ObjectType& type, StateBackend& backend, CacheBudget& budget, Keep keep = Keep::hot,
        std::size_t tail_size = 0);

  /// Returns the key's entry, or null if there is none. Call `will_change` before changing the entry.
  [[nodiscard]] Entry* find(std::string_view key) { return find(HashedKey(key)); }
  [[nodiscard]] Entry* find(const HashedKey& key);

  /// Returns the key's entry, ready to be changed. If there is none, creates one with the initial value.
  Entry& update(std::string_view key) { return update(HashedKey(key)); }
  Entry& update(const HashedKey& key) {
    ++budget_.look_ups;
    Entry* entry = objects_.find(key);
    if (entry == nullptr || entry->erased) entry = &load_or_make(key.bytes);
    will_change(*entry);
    return *entry;
  }

  /// Like `update`, but returns null unless the key has a live entry in memory.
  [[nodiscard]] Entry* update_if_cached(const HashedKey& key) {
    ++budget_.look_ups;
    Entry* entry = objects_.find(key);
    if (entry == nullptr || entry->erased) return nullptr;
    will_change(*entry);
    return entry;
  }

  /// Like `update`, but need not read the disk. The caller must overwrite the entry's marks and object.
  Entry& put(std::string_view key);

  void will_change(Entry& entry) {
    if (undo_) [[unlikely]]
      remember(entry.key(), &entry);
    entry.recently_used = true;
    if (entry.dirty_slot == Entry::clean) make_dirty(entry);
    objects_.will_change(entry);
  }

  void erase(Entry& entry);
  /// Erases a key that is known to exist, without reading it.
  void erase(std::string_view key) { erase(put(key)); }
  /// Erases the entries whose keys start with `prefix`.
  void erase_all(std::string_view prefix);

  /// Returns true only if the store is known to have no entries.
  [[nodiscard]] bool is_surely_empty() const { return objects_.empty() && !uncached_bound_; }
  /// Whether a key that is not in memory would have to be looked for on disk.
  [[nodiscard]] bool may_be_on_disk(std::string_view key) const { return uncached_bound_ && key <= *uncached_bound_; }

  /// Reads the marks at the start of an entry's stored value, and leaves `value` at the stored object.
  [[nodiscard]] static std::array<std::int64_t, 2> read_marks(wire::Reader& value) {
    return {value.signed_varint(), value.signed_varint()};
  }

  [[nodiscard]] const std::string& prefix() const { return prefix_; }

  /// Returns the entries that are in memory.
  [[nodiscard]] const ObjectMap& cached() const { return objects_; }

  /// Scans the keys that share the first `prefix_size` bytes of `from`, beginning at `from`.
  [[nodiscard]] Cursor scan(std::string_view from, std::size_t prefix_size = 0) {
    return {*this, from, prefix_size, false};
  }

  /// Scans the keys in the group of `from`, beginning at `from`. See `StateBackend::scan_group`.
  [[nodiscard]] Cursor scan_group(std::string_view from) { return {*this, from, group_of(from).size(), true}; }

  /// Call this right after opening a store that is often asked by `scan_group` for groups that it does not have.
  void filter_by_group() { filter_.filter_by_group(); }

  /// Loads a few more entries, if the whole store may fit in memory. Each commit does that too.
  void warm_up();

  /// Takes note of a change that someone else makes to the backend. The store must have no dirty entry.
  void apply(std::string_view key, std::optional<std::string_view> value);

  /// Serializes the dirty entries into `changes`. The caller must write those to the backend before it uses the store
  /// again.
  void collect(Changes& changes);

  /// Starts a savepoint: from now on, the store copies each entry before its first change. End the savepoint with
  /// `release` or `undo` before the next commit.
  void set_savepoint() { undo_.emplace(); }
  void release() { undo_.reset(); }
  /// Rolls back every change since the savepoint, and ends the savepoint. No cursor may be alive.
  void undo();

  /// Evicts clean entries until at most `share` of the cached bytes are left. Entries that were not used recently go
  /// first. A large entry stays if it has been used since the last call.
  void shrink(double share);

 private:
  friend class PartReader;

  struct SavedEntry {
    /// Empty if there was no such entry.
    std::optional<Scratch> object;
    decltype(Entry::marks) marks{};
  };

  void serialize(Entry& entry, std::string& value) const;
  void remember(std::string_view key, Entry* entry);
  [[nodiscard]] std::string_view on_disk(std::string_view key);
  Entry& insert(std::string_view key);
  Entry& load(std::string_view key, std::string_view value);
  Entry* find_on_disk(std::string_view key);
  Entry& load_or_make(std::string_view key);
  void make_dirty(Entry& entry);
  void remove(Entry& entry);
  void note_uncached(std::string_view key);

  std::string prefix_;
  StateBackend& backend_;
  CacheBudget& budget_;
  Keep keep_;
  ObjectMap objects_;
  KeyOrder ordered_;
  KeyFilter filter_{prefix_, backend_, budget_};
  std::vector<Entry*> dirty_;
  std::optional<std::string> uncached_bound_;
  /// Set while the store is warming up. All keys below this one are in memory.
  std::optional<std::string> warm_below_;
  std::string disk_key_;
  std::optional<std::map<std::string, SavedEntry, std::less<>>> undo_;
};

}  // namespace millrace::detail
