#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include <boost/hana/define_struct.hpp>

#include <millrace/core/time.hpp>

namespace millrace::detail {

/// A histogram of durations, with four buckets for each doubling. Bucket 0 counts only zero, and the last bucket counts
/// everything above 49 days.
struct Distribution {
  static constexpr std::size_t buckets = 126;

  BOOST_HANA_DEFINE_STRUCT(Distribution, (std::vector<std::uint64_t>, counts), (double, sum_ms),
                           (std::int64_t, most_ms));

  [[nodiscard]] static Distribution empty() { return {std::vector<std::uint64_t>(buckets), 0, 0}; }

  /// Returns a bucket's inclusive upper bound, in milliseconds.
  [[nodiscard]] static constexpr std::int64_t bound(std::size_t bucket) {
    if (bucket <= 4) return static_cast<std::int64_t>(bucket);
    const std::size_t shift = (bucket - 5) / 4;
    return static_cast<std::int64_t>((bucket - 4 * shift) << shift);
  }

  void add(Duration duration) {
    if (duration <= Duration::zero()) return void(++counts[0]);
    const auto below = static_cast<std::uint64_t>(duration.count() - 1);
    const int shift = std::max<int>(3, std::bit_width(below)) - 3;
    ++counts[std::min<std::size_t>(1 + 4 * shift + (below >> shift), buckets - 1)];
    sum_ms += static_cast<double>(duration.count());
    most_ms = std::max(most_ms, duration.count());
  }

  void merge(const Distribution& other) {
    counts.resize(buckets);
    for (std::size_t bucket = 0; bucket < std::min(buckets, other.counts.size()); ++bucket)
      counts[bucket] += other.counts[bucket];
    sum_ms += other.sum_ms;
    most_ms = std::max(most_ms, other.most_ms);
  }
};

}  // namespace millrace::detail
