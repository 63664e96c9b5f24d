#pragma once

#include <cstdint>
#include <vector>

#include <millrace/state/changes.hpp>

namespace millrace::detail {

/// A view of `Changes` that has only the last change to each key, in key order. RocksDB writes them fastest in that
/// order. The `Changes` must outlive the view.
class SortedChanges {
 public:
  explicit SortedChanges(const Changes& changes);

  /// Calls `visit(key, optional value)` for each change.
  template <class Visit>
  void for_each(const Visit& visit) const {
    // In key order the changes are scattered over the buffer. Without a prefetch, each would be a cache miss.
    constexpr std::size_t lead = 12;
    for (std::size_t ahead = lead; const Item& item : items_) {
      if (ahead < items_.size()) __builtin_prefetch(items_[ahead++].start);
      if (item.start == nullptr) continue;
      wire::Reader reader(std::string_view(item.start, end_));
      Changes::visit_one(reader, visit);
    }
  }

 private:
  struct Item {
    /// The part of the key that the current pass of the sort compares.
    std::uint64_t digit = 0;
    /// The start of the change in the buffer, or null if a later change replaces it.
    const char* start = nullptr;
  };

  std::vector<Item> items_;
  const char* end_;
};

}  // namespace millrace::detail
