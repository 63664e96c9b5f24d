#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include <millrace/codec/reflect/type.hpp>

// The accumulators of the approximate aggregates. The state of each depends only on which values were added, so the
// results have the same bits in any order and grouping.
namespace millrace::detail {

/// A DDSketch. It rounds each value to a few significant bits and counts equal ones. Rounding needs no logarithm, so
/// all machines agree, and sketches of different precision can be merged.
struct QuantileSketch {
  /// Returns how many bits of a double's fraction must be kept for this error. Throws `SetupError`.
  [[nodiscard]] static int bits_for(double relative_error);
  /// Throws `SetupError` unless the quantile is from 0 to 1.
  static void check(double quantile);

  /// NaN is left out.
  void add(double value, int bits);
  void merge(const QuantileSketch& other);
  /// Returns the least value that this share of the values does not exceed, or NaN if there are none.
  [[nodiscard]] double quantile(double share) const;

  /// The rounded values in ascending order, each with its count.
  std::vector<std::pair<double, std::int64_t>> buckets;
  /// The exact extremes, if there are any buckets.
  double least = 0;
  double greatest = 0;
};

/// A HyperLogLog with 16,384 registers. Until those would take less room, it keeps the values' hashes.
struct DistinctSketch {
  /// `bytes` is the value as `append_key` writes it.
  void add(std::string_view bytes);
  void merge(const DistinctSketch& other);
  [[nodiscard]] std::int64_t result() const;

  /// In ascending order. It is empty once there are registers.
  std::vector<std::uint64_t> hashes;
  Bytes registers;
};

}  // namespace millrace::detail

BOOST_HANA_ADAPT_STRUCT(millrace::detail::QuantileSketch, buckets, least, greatest);
BOOST_HANA_ADAPT_STRUCT(millrace::detail::DistinctSketch, hashes, registers);
