#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "order_model.hpp"

using Catch::Matchers::ContainsSubstring;
using compare::OrderModel;

namespace {

int cents_in(const OrderModel::Order& order) { return std::stoi(order.value.substr(order.value.rfind(':') + 1)); }

void report(OrderModel& model, const std::string& id, int count, int cents) {
  model.take(id + "@2025-01-06T00:00:00.000Z",
             fmt::format(R"({{"key":"{}","start":"2025-01-06T00:00:00.000Z","end":"2025-01-06T00:01:00.000Z",)"
                         R"("final":{},"value":{{"count":{},"total_cents":{}}}}})",
                         id, model.shape().final, count, cents));
}

}  // namespace

TEST_CASE("The order model accepts running results that count each order once, and no others") {
  OrderModel model({.customers = 10, .final = false});
  const auto first = model.order(7);
  const int both = cents_in(first) + cents_in(model.order(7));
  report(model, first.key, 1, cents_in(first));
  CHECK(model.outstanding() == 1);
  CHECK_THROWS_WITH(report(model, first.key, 1, cents_in(first)), ContainsSubstring("came twice"));
  CHECK_THROWS_WITH(report(model, first.key, 2, 2 * cents_in(first)), ContainsSubstring("should be"));
  CHECK_THROWS_WITH(report(model, first.key, 3, both), ContainsSubstring("more than its 2 orders"));
  CHECK_THROWS_WITH(report(model, "stranger", 1, 1), ContainsSubstring("not in the model"));
  report(model, first.key, 2, both);
  CHECK(model.outstanding() == 0);
}

TEST_CASE("The order model accepts one final result, which counts every order") {
  OrderModel model({.customers = 10, .id_bytes = 40});
  const auto first = model.order(7);
  const int both = cents_in(first) + cents_in(model.order(7));
  CHECK_THROWS_WITH(report(model, first.key, 1, cents_in(first)), ContainsSubstring("should be"));
  report(model, first.key, 2, both);
  CHECK_THROWS_WITH(report(model, first.key, 2, both), ContainsSubstring("came twice"));
}
