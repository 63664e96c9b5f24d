#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <millrace/state/snapshot.hpp>
#include <millrace/state/store.hpp>

namespace millrace::detail {

/// Reads one part of a store as stored bytes, either from a running `Store` or from a snapshot. So an operator and its
/// queries can share their code. It loads nothing into the cache, and so may pass over more entries than fit there.
///
/// Keys are without the part's prefix. Values are as `StoredValue` takes them.
class PartReader {
 public:
  /// While a cursor lives, the task must not commit, and an entry may be erased only after the cursor has left it. The
  /// cursor may miss entries that are added to its range.
  class Cursor final : public KeyCursor {
   public:
    [[nodiscard]] bool valid() const override { return cached_ != nullptr || has_disk_entry(); }
    [[nodiscard]] std::string_view key() const override { return is_at_cached_ ? cached_->key() : disk_key(); }
    [[nodiscard]] std::string_view value() const override;
    void next() override;

   private:
    friend class PartReader;

    [[nodiscard]] bool has_disk_entry() const { return on_disk_ && on_disk_->valid(); }
    [[nodiscard]] std::string_view disk_key() const { return on_disk_->key().substr(part_prefix_size_); }
    void settle();

    Store* store_ = nullptr;
    std::string prefix_;
    std::size_t part_prefix_size_ = 0;
    std::unique_ptr<KeyCursor> on_disk_;
    Entry* cached_ = nullptr;
    bool is_at_cached_ = false;
    mutable std::string serialized_;
  };

  /// The store's `tail_size` must be 0.
  explicit PartReader(Store& store) : store_(&store), prefix_(store.prefix()) {}
  PartReader(const Snapshot& snapshot, std::string prefix) : snapshot_(&snapshot), prefix_(std::move(prefix)) {}

  [[nodiscard]] std::optional<std::string> get(std::string_view key) const;

  /// Scans the keys that start with `prefix`, beginning at `prefix` followed by `from`.
  [[nodiscard]] Cursor scan(std::string_view prefix, std::string_view from = {}) const;

 private:
  Store* store_ = nullptr;
  const Snapshot* snapshot_ = nullptr;
  std::string prefix_;
};

}  // namespace millrace::detail
