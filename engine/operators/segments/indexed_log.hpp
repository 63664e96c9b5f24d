#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <millrace/engine/context/context.hpp>
#include <millrace/state/part_reader.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {

/// Records that are looked up by key and never changed, and that expire at a known time.
///
/// Records are appended to segments in memory. A commit stores what a segment has gained as one block, and a segment is
/// erased whole once its last record has expired. So a record needs no allocation, timer, changelog record or tombstone
/// of its own. The index is only in memory, and is rebuilt from the blocks.
///
/// The whole log stays in memory. While it has no room, the operator must keep new records in an ordinary store.
class IndexedLog final : public StoreIndex {
 public:
  /// Returns the log in this part of a store. It lives as long as the task.
  [[nodiscard]] static IndexedLog& open(TaskContext& context, std::string_view name, char part);
  IndexedLog(TaskContext& context, Store& blocks);

  /// Calls `visit(key, expiry, value)` for every stored record, of which some may have expired.
  static void scan(const PartReader& blocks, Callback<std::string_view, Time, std::string_view> visit);

  [[nodiscard]] bool has_room() const { return budget_.may_pin(); }

  /// A log may have been written with more memory than it has now. The records that do not fit are its *overflow*.
  /// This removes them, and calls `keep(key, expiry, value)` for each. It returns false if the effort ran out first.
  /// Call it from `Operator::prepare`.
  bool take_overflow(std::size_t& effort, Callback<std::string_view, Time, std::string_view> keep);

  /// The record lasts until the watermark has passed `expiry`. A key may have any number of records.
  void append(const HashedKey& key, Time expiry, std::string_view value);

  /// Calls `visit(expiry, value)` for the key's records, until it returns false. The records that were appended last
  /// come first. A value is valid until the next `expire`.
  template <class Visit>
  void find(const HashedKey& key, const Visit& visit) {
    if (heads_.empty()) return;
    for (std::uint32_t* link = &heads_[short_hash(key) & (heads_.size() - 1)]; *link != no_slot;) {
      Slot& slot = slots_[*link];
      if (slot.expiry < expired_before_) {
        *link = slot.next;
        continue;
      }
      link = &slot.next;
      if (slot.hash != short_hash(key)) continue;
      wire::Reader record({slot.record, slot.size});
      if (record.bytes() == key.bytes && !visit(slot.expiry, record.bytes())) return;
    }
  }

  /// Starts to load the keys' newest records into the CPU cache. Call it shortly before `find`.
  void prefetch(std::span<const HashedKey> keys) const;

  void expire(Time watermark);
  /// Returns the value for `Operator::due_at`.
  [[nodiscard]] Time due_at() const { return first_expiry_; }

  /// Stores the new records. Call it from `Operator::flush`, which is never called within a savepoint.
  void flush();

  void set_savepoint() override;
  void release() override;
  void undo() override;

 private:
  static constexpr std::uint32_t no_slot = UINT32_MAX;

  struct Segment {
    /// This buffer is never reallocated, because slots point into it.
    std::unique_ptr<char[]> bytes;
    std::size_t capacity = 0;
    std::size_t size = 0;
    /// The bytes before this are in the store, in the blocks with these numbers.
    std::size_t stored = 0;
    std::vector<std::int64_t> blocks;
    std::size_t records = 0;
    Time last_expiry = time_before_all;
  };

  /// Slots with the same low bits in their hashes form a chain, newest first.
  struct Slot {
    /// The record's key and value. They may have been freed if the record has expired.
    const char* record;
    Time expiry;
    std::uint32_t size;
    std::uint32_t hash;
    std::uint32_t next;
  };

  /// What a rollback needs. Within a savepoint the log only grows, because `expire` waits for the savepoint's end.
  struct Saved {
    std::size_t segments = 0;
    std::size_t records = 0;
    /// These describe the last segment.
    std::size_t last_size = 0;
    std::size_t last_records = 0;
    Time last_expiry = time_before_all;
    Time postponed_expiry = time_before_all;
  };

  [[nodiscard]] static std::uint32_t short_hash(const HashedKey& key) { return static_cast<std::uint32_t>(key.hash); }

  void load_block(std::int64_t number, std::string_view block);
  [[nodiscard]] std::string_view copy_to_segment(std::string_view bytes);
  void index(const HashedKey& key, Time expiry, std::string_view record);
  void link(std::uint32_t slot);
  void rebuild_index();
  void update_charge();

  CacheBudget& budget_;
  BudgetCharge charge_{budget_, BudgetCharge::Kind::pinned};
  std::size_t block_bytes_;
  Store& blocks_;
  std::int64_t next_block_ = 0;
  /// The blocks from this number on have not been loaded.
  std::optional<std::int64_t> first_overflow_;
  std::optional<Saved> saved_;
  std::vector<Segment> segments_;
  /// The sums over all segments.
  std::size_t segment_bytes_ = 0;
  std::size_t records_ = 0;
  std::vector<Slot> slots_;
  /// The first slot of each chain. Their number is a power of two.
  std::vector<std::uint32_t> heads_;
  Time expired_before_ = time_before_all;
  /// No segment expires before this.
  Time first_expiry_ = time_after_all;
  std::string encoded_;
};

}  // namespace millrace::detail
