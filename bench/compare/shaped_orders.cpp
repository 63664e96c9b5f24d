#include "shaped_orders.hpp"

#include <algorithm>
#include <random>
#include <span>
#include <unordered_map>
#include <vector>

#include <fmt/format.h>

#include "model.hpp"
#include "orders.hpp"

namespace compare {
namespace {

using namespace std::chrono_literals;

/// The model holds up to 50 million orders, so this struct is kept small.
struct Order {
  auto operator<=>(const Order&) const = default;

  std::uint32_t customer = 0;
  /// The order's time, in seconds since the shape's start.
  std::int32_t second = 0;
  std::int32_t cents = 0;
};

// Multiplying by an odd number keeps the ids distinct and scrambles their order.
std::string id_of(std::uint32_t customer) { return fmt::format("cust-{:08x}", customer * 0x9e3779b1U); }

class WindowModel {
 public:
  WindowModel(const Shape& shape, const TakeResult& take) : shape_(shape), take_(take) {}

  // Slides a window over one customer's orders, which must be sorted by time.
  void add(std::span<const Order> orders) {
    const std::string customer = id_of(orders.front().customer);
    const std::int64_t size = shape_.window.count();
    const std::int64_t hop = shape_.hop.count();
    Totals totals;
    auto entering = orders.begin();
    auto leaving = orders.begin();
    for (std::int64_t end = (entering->second / hop + 1) * hop; end - size <= orders.back().second; end += hop) {
      for (; entering != orders.end() && entering->second < end; ++entering) totals += {1, entering->cents};
      for (; leaving->second < end - size; ++leaving) totals += {-1, -leaving->cents};
      if (totals.count == 0) continue;
      const std::string& start = text_of(end - size);
      take_(fmt::format("{}@{}", customer, start), format_result(customer, start, text_of(end), shape_.final, totals));
    }
  }

  // The orders must be sorted by customer.
  void add_all_as_one(std::span<const Order> orders) {
    Totals totals;
    for (const Order* previous = nullptr; const Order& order : orders) {
      totals += {previous == nullptr || previous->customer != order.customer ? 1 : 0, order.cents};
      previous = &order;
    }
    take_("all@" + text_of(0), format_result("all", text_of(0), text_of(shape_.window.count()), true, totals));
  }

 private:
  const std::string& text_of(std::int64_t second) {
    std::string& text = times_[second];
    if (text.empty()) text = format_time(shape_.start + second * 1s);
    return text;
  }

  const Shape& shape_;
  const TakeResult& take_;
  std::unordered_map<std::int64_t, std::string> times_;
};

}  // namespace

Time generate(const Shape& shape, const TakeOrder& take_order, const TakeResult& take_result) {
  using std::chrono::milliseconds;
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): every run has the same input.
  const auto below = [&](std::int64_t limit) { return static_cast<std::int64_t>(random() % limit); };
  std::vector<Order> orders;
  orders.reserve(shape.events);
  std::string json;
  for (std::int64_t event = 0; event < shape.events; ++event) {
    std::int64_t customer = shape.spread == Shape::Customers::one_order_each ? event : below(shape.customers);
    if (shape.spread == Shape::Customers::half_on_one && below(2) == 0) customer = 0;
    const milliseconds time =
        milliseconds(shape.duration) * event / shape.events + milliseconds(below(milliseconds(shape.disorder).count()));
    const Order& order =
        orders.emplace_back(Order{static_cast<std::uint32_t>(customer), static_cast<std::int32_t>(time / 1s),
                                  static_cast<std::int32_t>(100 + below(50'000))});
    const std::string id = id_of(order.customer);
    format_order(event, id, shape.start + time, order.cents, json);
    take_order(id, json, shape.start + time);
  }

  std::ranges::sort(orders);
  WindowModel model(shape, take_result);
  if (shape.counts_customers) model.add_all_as_one(orders);
  for (auto first = orders.begin(); !shape.counts_customers && first != orders.end();) {
    const auto end =
        std::find_if(first, orders.end(), [&](const Order& order) { return order.customer != first->customer; });
    model.add({first, end});
    first = end;
  }
  return shape.start + shape.duration + 2 * shape.disorder + shape.window;
}

}  // namespace compare
