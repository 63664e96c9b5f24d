// Counts and totals the orders placed in each minute, by currency.
#include <millrace/millrace.hpp>

#include "order.hpp"
#include "totals.hpp"

using namespace std::chrono_literals;
namespace mr = millrace;

int main(int argc, char** argv) {
  mr::Topology topology;
  const auto minutes = topology.stream<mr::Event<Order>>("orders", {.max_delay = 5s, .idle_timeout = 1min})
                           .filter([](const auto& event) { return event.type == "OrderPlaced"; })
                           .group_by([](const auto& event) { return event.data.currency; })
                           .window(mr::tumbling(1min).allowed_lateness(30s));
  minutes.aggregate<Tally>("orders-per-minute").retain(24h).to("orders-per-minute");
  minutes.late().to("orders-late");
  return mr::main(topology, argc, argv);
}
