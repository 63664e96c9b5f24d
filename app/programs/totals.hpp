#pragma once

#include <cstdint>

#include <millrace/millrace.hpp>

struct Totals {
  std::int64_t count = 0;
  std::int64_t total_cents = 0;
};
BOOST_HANA_ADAPT_STRUCT(Totals, count, total_cents);

/// Counts orders and adds up their totals. `Sum` cannot silently overflow.
struct Tally {
  std::int64_t count = 0;
  millrace::Sum<std::int64_t> cents;

  void add(const auto& order) {
    ++count;
    cents.add(order.data.total_cents);
  }
  void merge(const Tally& other) {
    count += other.count;
    cents.merge(other.cents);
  }
  [[nodiscard]] Totals result() const { return {count, cents.result()}; }
};
BOOST_HANA_ADAPT_STRUCT(Tally, count, cents);
