// Gives each order the price that applied at the order's time, no matter which of the two topics is read first.
#include <millrace/millrace.hpp>

using namespace std::chrono_literals;
namespace mr = millrace;

struct Order {
  std::string id;
  mr::Time at;
  std::string product;
  int quantity = 0;
};
BOOST_HANA_ADAPT_STRUCT(Order, id, at, product, quantity);

struct Price {
  std::string product;
  mr::Time since;
  std::int64_t cents = 0;
};
BOOST_HANA_ADAPT_STRUCT(Price, product, since, cents);

struct Priced {
  std::string id;
  std::optional<std::int64_t> total_cents;
};
BOOST_HANA_ADAPT_STRUCT(Priced, id, total_cents);

int main(int argc, char** argv) {
  mr::Topology topology;
  const auto prices = topology.table<Price>("prices", {.max_delay = 1s, .time = &Price::since, .key = &Price::product});
  topology.stream<Order>("orders", {.max_delay = 10s, .idle_timeout = 1min, .time = &Order::at})
      .rekey(&Order::product)
      .left_join("prices", prices,
                 [](const Order& order, const std::optional<Price>& price) {
                   return Priced{order.id, price ? std::optional(order.quantity * price->cents) : std::nullopt};
                 })
      .to("priced-orders");
  return mr::main(topology, argc, argv);
}
