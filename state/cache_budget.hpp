#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace millrace::detail {

/// The memory that all the caches of one worker may use together. Exceeding the limit triggers a commit.
struct CacheBudget {
  std::size_t limit = 0;
  std::size_t used = 0;
  /// The part of `used` that operators hold outside their stores, and that no commit frees.
  std::size_t pinned = 0;
  /// The number of keys that were looked up in stores, and how many of those lookups went to the state backend.
  std::uint64_t look_ups = 0;
  std::uint64_t misses = 0;
  /// Takes the place of `limit` while the caches hold too much that cannot be evicted.
  std::size_t raised_limit = 0;

  [[nodiscard]] bool exceeded() const { return used > std::max(limit, raised_limit); }
  [[nodiscard]] std::size_t room_for_stores() const { return limit - std::min(pinned, limit); }
  [[nodiscard]] std::size_t used_by_stores() const { return used - pinned; }
  [[nodiscard]] bool is_nearly_full() const { return used_by_stores() > room_for_stores() / 4 * 3; }
  [[nodiscard]] bool may_pin() const { return pinned < limit / 2; }

  /// An entry of this size stays in memory for as long as it is in use, even beyond the limit. Otherwise each record
  /// might have to load it again.
  [[nodiscard]] std::size_t large_entry_bytes() const { return std::max(limit / 16, std::size_t{256} << 10); }

  /// Call this after each commit and eviction. If the caches are still nearly full, they may grow by half before the
  /// next commit. So the cost of those commits stays in proportion to the input.
  void allow_for_remainder() {
    raised_limit = is_nearly_full() || used > limit ? used + std::max(used / 2, limit / 4) : 0;
  }
};

/// Charges memory that is in no store to a budget, for as long as this object lives.
class BudgetCharge {
 public:
  enum class Kind { until_commit, pinned };

  BudgetCharge(CacheBudget& budget, Kind kind) : budget_(budget), kind_(kind) {}
  BudgetCharge(const BudgetCharge&) = delete;
  BudgetCharge& operator=(const BudgetCharge&) = delete;
  ~BudgetCharge() { set(0); }

  void set(std::size_t bytes) {
    const std::size_t more = bytes - std::exchange(bytes_, bytes);
    budget_.used += more;
    if (kind_ == Kind::pinned) budget_.pinned += more;
  }

 private:
  CacheBudget& budget_;
  Kind kind_;
  std::size_t bytes_ = 0;
};

}  // namespace millrace::detail
