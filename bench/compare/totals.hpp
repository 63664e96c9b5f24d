#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

#include <boost/container_hash/hash.hpp>

namespace compare {

using Time = std::chrono::sys_time<std::chrono::milliseconds>;
using Minute = std::chrono::sys_time<std::chrono::minutes>;

/// What the yardstick job keeps for each customer and window.
struct Totals {
  std::int64_t count = 0;
  std::int64_t total_cents = 0;

  Totals& operator+=(const Totals& other) {
    count += other.count;
    total_cents += other.total_cents;
    return *this;
  }
};

/// Hashes one window's totals. The bare loop writes no results, so it is checked by the sum of these hashes over all
/// its windows.
inline std::size_t fingerprint(std::string_view customer, Minute minute, const Totals& totals) {
  auto hash = boost::hash_value(customer);
  boost::hash_combine(hash, minute.time_since_epoch().count());
  boost::hash_combine(hash, totals.count);
  boost::hash_combine(hash, totals.total_cents);
  return hash;
}

}  // namespace compare
