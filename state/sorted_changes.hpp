#pragma once

#include <cstdint>
#include <vector>

#include <millrace/state/changes.hpp>

namespace millrace::detail {

/// The last change to each key, in key order, which is how a disk takes them fastest. It views the `Changes`.
class SortedChanges {
 public:
  explicit SortedChanges(const Changes& changes);

  /// Calls `visit(key, optional value)` for each.
  template <class Visit>
  void for_each(const Visit& visit) const {
    // In key order they lie all over the buffer, and each would be a wait for memory.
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
    /// The part of its key by which it is being sorted.
    std::uint64_t digit = 0;
    /// Null if a later change replaces it.
    const char* start = nullptr;
  };

  std::vector<Item> items_;
  const char* end_;
};

}  // namespace millrace::detail
