#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model.hpp"

namespace compare {

struct PlacedOrder {
  std::uint64_t customer = 0;
  Time time;
  std::int64_t cents = 0;
};

std::string customer_id(std::uint64_t number);

/// A topic of orders, with its expected results.
struct Input {
  std::string topic;
  std::int64_t events = 0;
  Model model;
  /// All orders but those that close the windows. It is empty for a join.
  std::vector<PlacedOrder> orders;

  /// For a join: the second topic, whose records are included in `events`, and the expected results.
  std::string right_topic;
  Results joined;
};

/// Overwrites `json` with an order. All orders have the same size.
void format_order(std::int64_t number, std::string_view customer, Time time, std::int64_t cents, std::string& json);

/// Creates the topic and writes `events` orders to it, followed by a few more that close every window.
Input produce_orders(const std::string& brokers, const std::string& topic, std::int64_t events, std::uint64_t seed);

/// Creates and fills two topics: orders, and a table of their customers that changes while the orders arrive.
Input produce_orders_and_customers(const std::string& brokers, const std::string& topic, std::int64_t events,
                                   std::uint64_t seed);

/// Creates and fills two topics: orders and their payments. Both are keyed by the order's id.
Input produce_orders_and_payments(const std::string& brokers, const std::string& topic, std::int64_t events,
                                  std::uint64_t seed);

}  // namespace compare
