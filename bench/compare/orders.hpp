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
};

/// Creates the topic and fills it with that many orders, and then with a few more that close every window.
Input produce_orders(const std::string& brokers, const std::string& topic, std::int64_t events, std::uint64_t seed);

}  // namespace compare
