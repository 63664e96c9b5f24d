#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "../compare/totals.hpp"

namespace compare {

/// Makes the orders of millions of customers, and checks the results. It keeps only two counts for each customer, as
/// all else follows from the customer's number.
class OrderModel {
 public:
  struct Shape {
    std::size_t customers = 0;
    /// The first so many order in the first window, the next in the second, and so on.
    std::size_t customers_per_window = customers;
    /// Ids are random text of this length, at least 18, so they come in no order and do not compress.
    std::size_t id_bytes = 18;
    std::chrono::minutes window{1};
    /// Whether each window has one final result, or running ones.
    bool final = true;
  };

  struct Order {
    std::string key;
    std::string value;
    Time time;
  };

  explicit OrderModel(Shape shape);

  /// The customer's next order.
  Order order(std::size_t customer);

  /// An order so much later that it closes every customer's window. Its own stays open.
  [[nodiscard]] Order closing_order(int number) const;

  /// Returns the result's customer. Throws if it is unknown, wrong, doubled or out of turn.
  std::size_t take(std::string_view key, std::string_view value);

  /// How many orders no result has counted yet.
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
