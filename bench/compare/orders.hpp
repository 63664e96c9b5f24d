#pragma once

#include <cstdint>
#include <string>

#include "model.hpp"

namespace compare {

/// A topic of orders, and what should come of them.
struct Input {
  std::string topic;
  std::int64_t events = 0;
  Model model;

  /// A join's other topic, whose records count among the events, and the join's results.
  std::string right_topic;
  Results joined;
};

/// Sets `json` to an order. All are the same size.
void format_order(std::int64_t number, std::string_view customer, Time time, std::int64_t cents, std::string& json);

/// Creates the topic and fills it with that many orders, and then with a few more that close every window.
Input produce_orders(const std::string& brokers, const std::string& topic, std::int64_t events, std::uint64_t seed);

/// The same for orders and a table of their customers, which changes meanwhile.
Input produce_orders_and_customers(const std::string& brokers, const std::string& topic, std::int64_t events,
                                   std::uint64_t seed);

/// The same for orders and their payments, both keyed by the order's id.
Input produce_orders_and_payments(const std::string& brokers, const std::string& topic, std::int64_t events,
                                  std::uint64_t seed);

}  // namespace compare
