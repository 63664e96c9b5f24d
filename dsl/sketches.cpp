// A `DistinctSketch` stores hashes, so the hash function is part of the stored format: XXH64 with a seed of 0.
#include <millrace/dsl/sketches.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include <boost/hash2/xxhash.hpp>
#include <fmt/format.h>

#include <millrace/core/error.hpp>

namespace millrace::detail {
namespace {

constexpr int fraction_bits = std::numeric_limits<double>::digits - 1;
constexpr double least_relative_error = 0.0001;

constexpr int register_bits = 14;
constexpr std::size_t register_count = std::size_t{1} << register_bits;
constexpr int highest_rank = 64 - register_bits + 1;
constexpr std::size_t most_hashes = register_count / sizeof(std::uint64_t);

// A subnormal number has too few bits to lose any. A finite number must not become infinite.
double rounded_to(int bits, double value) {
  if (!std::isnormal(value)) return value;
  const std::uint64_t unit = std::uint64_t{1} << (fraction_bits - bits);
  const auto rounded = std::bit_cast<double>((std::bit_cast<std::uint64_t>(value) + unit / 2) & ~(unit - 1));
  return std::isfinite(rounded) ? rounded : std::copysign(std::numeric_limits<double>::max(), value);
}

void raise_register(std::string& registers, std::uint64_t hash) {
  char& kept = registers[hash >> (64 - register_bits)];
  kept = std::max(kept, static_cast<char>(std::min(std::countl_zero(hash << register_bits) + 1, highest_rank)));
}

void use_registers(DistinctSketch& sketch) {
  sketch.registers.data.resize(register_count);
  for (const std::uint64_t hash : std::exchange(sketch.hashes, {})) raise_register(sketch.registers.data, hash);
}

// The correction for registers that are still zero, from Ertl's "New cardinality estimation algorithms for HyperLogLog
// sketches" (2017). With it, the estimate has no bias at any size.
double weight_of_zeros(double share) {
  double sum = share;
  double before = -1;
  for (int step = 0; sum != before; ++step) {
    share *= share;
    before = std::exchange(sum, sum + std::ldexp(share, step));
  }
  return sum;
}

}  // namespace

int QuantileSketch::bits_for(double relative_error) {
  if (std::isnan(relative_error) || relative_error < least_relative_error || relative_error > 0.5) {
    throw SetupError(fmt::format("a quantile's relative error must be from {} to 0.5, and not {}; 0.01 is 1%",
                                 least_relative_error, relative_error));
  }
  return -std::ilogb(relative_error) - 1;
}

void QuantileSketch::check(double quantile) {
  if (std::isnan(quantile) || quantile < 0 || quantile > 1)
    throw SetupError(fmt::format("a quantile must be from 0 to 1, and not {}; the 95th percentile is 0.95", quantile));
}

void QuantileSketch::add(double value, int bits) {
  if (std::isnan(value)) return;
  if (value == 0) value = 0;  // Both zeros are one value.
  least = buckets.empty() ? value : std::min(least, value);
  greatest = buckets.empty() ? value : std::max(greatest, value);
  const double rounded = rounded_to(bits, value);
  auto bucket = std::ranges::lower_bound(buckets, rounded, {}, &std::pair<double, std::int64_t>::first);
  if (bucket == buckets.end() || bucket->first != rounded) bucket = buckets.emplace(bucket, rounded, 0);
  ++bucket->second;
}

void QuantileSketch::merge(const QuantileSketch& other) {
  if (other.buckets.empty()) return;
  least = buckets.empty() ? other.least : std::min(least, other.least);
  greatest = buckets.empty() ? other.greatest : std::max(greatest, other.greatest);
  const auto added = buckets.insert(buckets.end(), other.buckets.begin(), other.buckets.end());
  std::inplace_merge(buckets.begin(), added, buckets.end());
  auto kept = buckets.begin();
  for (auto next = kept + 1; next != buckets.end(); ++next) {
    next->first == kept->first ? void(kept->second += next->second) : void(*++kept = *next);
  }
  buckets.erase(kept + 1, buckets.end());
}

double QuantileSketch::quantile(double share) const {
  if (buckets.empty()) return std::numeric_limits<double>::quiet_NaN();
  std::int64_t count = 0;
  for (const auto& bucket : buckets) count += bucket.second;
  // A share such as 0.07 is not exact in binary, and 0.07 of 100 values must not be the eighth.
  const double exact_rank = share * static_cast<double>(count) * (1 - 2 * std::numeric_limits<double>::epsilon());
  auto rank = static_cast<std::int64_t>(std::ceil(exact_rank));
  if (rank <= 1) return least;
  if (rank >= count) return greatest;
  auto bucket = buckets.begin();
  for (; rank > bucket->second; ++bucket) rank -= bucket->second;
  return std::clamp(bucket->first, least, greatest);
}

void DistinctSketch::add(std::string_view bytes) {
  boost::hash2::xxhash_64 hasher;
  hasher.update(bytes.data(), bytes.size());
  const std::uint64_t hash = hasher.result();
  if (!registers.data.empty()) return raise_register(registers.data, hash);
  const auto place = std::ranges::lower_bound(hashes, hash);
  if (place == hashes.end() || *place != hash) hashes.insert(place, hash);
  if (hashes.size() > most_hashes) use_registers(*this);
}

void DistinctSketch::merge(const DistinctSketch& other) {
  const auto added = hashes.insert(hashes.end(), other.hashes.begin(), other.hashes.end());
  std::inplace_merge(hashes.begin(), added, hashes.end());
  hashes.erase(std::ranges::unique(hashes).begin(), hashes.end());
  if (hashes.size() > most_hashes || !registers.data.empty() || !other.registers.data.empty()) use_registers(*this);
  for (std::size_t index = 0; index < std::min(other.registers.data.size(), register_count); ++index)
    registers.data[index] = std::max(registers.data[index], other.registers.data[index]);
}

std::int64_t DistinctSketch::result() const {
  if (registers.data.empty()) return std::ssize(hashes);
  std::array<double, highest_rank + 1> with_rank{};
  for (const char rank : registers.data) ++with_rank.at(rank);
  const auto size = static_cast<double>(register_count);
  double sum = 0;
  for (int rank = highest_rank; rank > 0; --rank) sum = (sum + with_rank[rank]) / 2;
  sum += size * weight_of_zeros(with_rank[0] / size);
  return std::llround(size * size / (2 * std::numbers::ln2 * sum));
}

}  // namespace millrace::detail
