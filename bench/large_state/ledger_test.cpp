#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "ledger.hpp"

using Catch::Matchers::ContainsSubstring;
using compare::Ledger;

namespace {

int cents_in(const Ledger::Order& order) { return std::stoi(order.value.substr(order.value.rfind(':') + 1)); }

void report(Ledger& ledger, const std::string& id, int count, int cents) {
  ledger.take(id + "@2025-01-06T00:00:00.000Z",
              fmt::format(R"({{"key":"{}","start":"2025-01-06T00:00:00.000Z","end":"2025-01-06T00:01:00.000Z",)"
                          R"("final":{},"value":{{"count":{},"total_cents":{}}}}})",
                          id, ledger.shape().final, count, cents));
}

}  // namespace

TEST_CASE("The ledger takes running results that count each order once, and no others") {
  Ledger ledger({.customers = 10, .final = false});
  const auto first = ledger.order(7);
  const int both = cents_in(first) + cents_in(ledger.order(7));
  report(ledger, first.key, 1, cents_in(first));
  CHECK(ledger.outstanding() == 1);
  CHECK_THROWS_WITH(report(ledger, first.key, 1, cents_in(first)), ContainsSubstring("came twice"));
  CHECK_THROWS_WITH(report(ledger, first.key, 2, 2 * cents_in(first)), ContainsSubstring("should be"));
  CHECK_THROWS_WITH(report(ledger, first.key, 3, both), ContainsSubstring("more than its 2 orders"));
  CHECK_THROWS_WITH(report(ledger, "stranger", 1, 1), ContainsSubstring("not in the model"));
  report(ledger, first.key, 2, both);
  CHECK(ledger.outstanding() == 0);
}

TEST_CASE("The ledger takes one final result, which counts every order") {
  Ledger ledger({.customers = 10, .id_bytes = 40});
  const auto first = ledger.order(7);
  const int both = cents_in(first) + cents_in(ledger.order(7));
  CHECK_THROWS_WITH(report(ledger, first.key, 1, cents_in(first)), ContainsSubstring("should be"));
  report(ledger, first.key, 2, both);
  CHECK_THROWS_WITH(report(ledger, first.key, 2, both), ContainsSubstring("came twice"));
}
