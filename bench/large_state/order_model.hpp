#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "../compare/totals.hpp"

namespace compare {

/// Generates the orders of millions of customers, and checks the results. It keeps only two counts for each customer,
/// because everything else is derived from the customer's number.
class OrderModel {
 public:
  struct Shape {
    std::size_t customers = 0;
    /// This many customers place their orders in the first window, as many in the second, and so on.
    std::size_t customers_per_window = customers;
    /// The length of an id, at least 18. Ids are random text, so they arrive unsorted and do not compress.
    std::size_t id_bytes = 18;
    std::chrono::minutes window{1};
    /// If true, each window has one final result. Otherwise it has a series of updates.
    bool final = true;
  };

  struct Order {
    std::string key;
    std::string value;
    Time time;
  };

  explicit OrderModel(Shape shape);

  /// Generates the customer's next order.
  Order order(std::size_t customer);

  /// Returns an order that is far enough ahead to close every customer's window. The order's own window stays open.
  [[nodiscard]] Order closing_order(int number) const;

  /// Checks a result and returns its customer. Throws if the result is unknown, wrong, duplicated or out of order.
  std::size_t take(std::string_view key, std::string_view value);

  /// Returns the number of orders that no result has counted yet.
  [[nodiscard]] std::int64_t outstanding() const { return outstanding_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }

 private:
  struct OrderCounts {
    std::uint32_t ordered = 0;
    std::uint32_t reported = 0;
  };

  [[nodiscard]] std::string id_of(std::size_t customer) const;

  Shape shape_;
  std::vector<OrderCounts> counts_;
  /// The start of each window, and the end of the last.
  std::vector<std::string> edges_;
  std::int64_t outstanding_ = 0;
};

}  // namespace compare
