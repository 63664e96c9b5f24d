#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <millrace/state/cache_budget.hpp>
#include <millrace/state/state_backend.hpp>

namespace millrace::detail {

/// Says which keys a store surely does not have on disk. Asking RocksDB for a new key costs microseconds, because it
/// must fetch a filter block of each file.
///
/// The keys are divided into ranges, each with a Bloom filter. A range's filter is built by a scan, once the reads that
/// found nothing there have cost as much as that scan does. The same rule builds it again when it has filled up. So a
/// store that is seldom asked for absent keys has no filter at all.
class KeyFilter {
 public:
  KeyFilter(const std::string& prefix, StateBackend& backend, CacheBudget& budget);

  /// From now on, the filters hold each key's group in place of the key. Call it before the first lookup.
  void filter_by_group() { by_group_ = true; }
  [[nodiscard]] bool is_by_group() const { return by_group_; }

  /// Returns false only if the key is not on disk, or has stayed in memory since it was written there.
  [[nodiscard]] bool may_contain(std::string_view key);
  /// Call this when the disk did not have a key that `may_contain` let through.
  void note_absent(std::string_view key);
  /// Call this when a key that is on disk leaves memory.
  void add(std::string_view key);

 private:
  struct Range {
    /// Each key sets bits in one word. It is empty if the range has no filter.
    std::vector<std::uint64_t> words;
    std::size_t absent_reads = 0;
    bool recently_used = true;
  };
  /// Indexed by each range's lowest key. The first range begins at the empty key.
  using Ranges = std::map<std::string, Range, std::less<>>;

  [[nodiscard]] std::string_view filtered(std::string_view key) const { return by_group_ ? group_of(key) : key; }
  [[nodiscard]] Ranges::iterator range_of(std::string_view key) { return std::prev(ranges_.upper_bound(key)); }
  void build(Ranges::iterator range);
  void drop_unused();
  void measure();

  const std::string& prefix_;
  StateBackend& backend_;
  CacheBudget& budget_;
  BudgetCharge charge_;
  bool by_group_ = false;
  Ranges ranges_{{"", {}}};
  std::size_t lookups_since_sweep_ = 0;
};

}  // namespace millrace::detail
