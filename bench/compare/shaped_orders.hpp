#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "totals.hpp"

namespace compare {

/// How a stream of orders is spread over customers and time, and the windows in which it is summed.
struct Shape {
  enum class Customers { random, half_on_one, one_order_each };

  std::int64_t events = 5'000'000;
  std::int64_t customers = 10'000;
  Customers spread = Customers::random;
  std::chrono::seconds duration{500};
  std::chrono::seconds disorder{1};
  std::chrono::seconds window{60};
  std::chrono::seconds hop = window;
  /// Whether the expected results are the final results of closed windows.
  bool final = true;
  /// If true, there is only one result, under the key `all`. Its count is the number of distinct customers. All orders
  /// must be in one window.
  bool counts_customers = false;
  /// The earliest event time. It must be the start of a window, which midnight always is.
  Time start = std::chrono::sys_days(std::chrono::January / 6 / 2025);
};

using TakeOrder = std::function<void(const std::string& customer, const std::string& json, Time time)>;
using TakeResult = std::function<void(std::string_view key, std::string_view value)>;

/// Calls `take_order` for each order, and then `take_result` for each expected result. Returns a time by which all of
/// the orders' windows have closed.
Time generate(const Shape& shape, const TakeOrder& take_order, const TakeResult& take_result);

}  // namespace compare
