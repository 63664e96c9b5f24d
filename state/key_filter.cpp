#include <millrace/state/key_filter.hpp>

#include <algorithm>

#include <millrace/state/object_map.hpp>

namespace millrace::detail {
namespace {

// One read of an absent key costs about as much as scanning this many small entries.
constexpr std::size_t scanned_keys_per_read = 32;
constexpr std::size_t bytes_per_scanned_key = 256;
// A filter starts with 13 bits for each key, and so has room for the range to grow.
constexpr std::size_t keys_per_word = 5;
// A range that gets none of this many lookups for each range has gone out of use.
constexpr std::size_t lookups_per_range = 256;

// Under a small budget, the ranges are small too.
std::size_t absent_reads_before_build(const CacheBudget& budget) {
  return std::clamp<std::size_t>(budget.limit >> 14, 1, 256);
}

std::uint64_t& word_for(std::uint64_t hash, std::vector<std::uint64_t>& words) {
  return words[((hash >> 32) * words.size()) >> 32];
}

std::uint64_t bits_for(std::uint64_t hash) {
  std::uint64_t bits = 0;
  for (const int shift : {0, 6, 12, 18}) bits |= std::uint64_t{1} << ((hash >> shift) & 63);
  return bits;
}

}  // namespace

KeyFilter::KeyFilter(const std::string& prefix, StateBackend& backend, CacheBudget& budget)
    : prefix_(prefix), backend_(backend), budget_(budget), charge_(budget, BudgetCharge::Kind::pinned) {}

bool KeyFilter::may_contain(std::string_view key) {
  if (++lookups_since_sweep_ > lookups_per_range * (ranges_.size() + 16)) drop_unused();
  Range& range = range_of(filtered(key))->second;
  range.recently_used = true;
  if (range.words.empty()) return true;
  const std::uint64_t hash = HashedKey(filtered(key)).hash;
  return (word_for(hash, range.words) & bits_for(hash)) == bits_for(hash);
}

void KeyFilter::add(std::string_view key) {
  Range& range = range_of(filtered(key))->second;
  if (range.words.empty()) return;
  const std::uint64_t hash = HashedKey(filtered(key)).hash;
  word_for(hash, range.words) |= bits_for(hash);
}

void KeyFilter::note_absent(std::string_view key) {
  const auto range = range_of(filtered(key));
  if (++range->second.absent_reads < absent_reads_before_build(budget_) || !budget_.may_pin()) return;
  build(range);
  measure();
}

// The scan is bounded. The keys that it does not reach become a range of their own, which has no filter yet.
void KeyFilter::build(Ranges::iterator range) {
  const auto next = std::next(range);
  const std::size_t most_keys = absent_reads_before_build(budget_) * scanned_keys_per_read;
  std::vector<std::uint64_t> hashes;
  std::size_t bytes = 0;
  for (const auto cursor = backend_.scan(prefix_, prefix_ + range->first); cursor->valid(); cursor->next()) {
    const std::string_view key = filtered(cursor->key().substr(prefix_.size()));
    if (next != ranges_.end() && key >= next->first) break;
    const std::uint64_t hash = HashedKey(key).hash;
    if (!hashes.empty() && hash == hashes.back()) continue;
    if (hashes.size() >= most_keys || bytes >= most_keys * bytes_per_scanned_key) {
      ranges_.emplace_hint(next, key, Range());
      break;
    }
    hashes.push_back(hash);
    bytes += key.size() + cursor->value().size();
  }
  range->second = {std::vector<std::uint64_t>(std::max(hashes.size(), most_keys / 8) / keys_per_word + 1)};
  for (const std::uint64_t hash : hashes) word_for(hash, range->second.words) |= bits_for(hash);
}

void KeyFilter::drop_unused() {
  lookups_since_sweep_ = 0;
  bool follows_unused = false;
  for (auto range = ranges_.begin(); range != ranges_.end();) {
    const bool is_unused = !std::exchange(range->second.recently_used, false);
    if (is_unused) range->second = {.recently_used = false};
    range = std::exchange(follows_unused, is_unused) && is_unused ? ranges_.erase(range) : std::next(range);
  }
  measure();
}

void KeyFilter::measure() {
  std::size_t bytes = 0;
  for (const auto& [lowest, range] : ranges_) {
    if (!range.words.empty())
      bytes += sizeof(Ranges::value_type) + lowest.size() + range.words.size() * sizeof(std::uint64_t);
  }
  charge_.set(bytes);
}

}  // namespace millrace::detail
