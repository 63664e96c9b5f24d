// The job that `./run soak` runs on order_generator's orders. It has every kind of state that must expire.
#include "../../app/programs/order.hpp"

using namespace std::chrono_literals;
namespace mr = millrace;
using Placed = mr::Event<Order>;

namespace {

void build_job(mr::Topology& topology) {
  const auto orders = topology.stream<Placed>("orders", {.max_delay = 2s, .idle_timeout = mr::never})
                          .deduplicate("seen", 1min, {.same_key = true});
  const auto cents = orders.map_values([](const Placed& event) { return event.data.total_cents; });
  cents.group_by_key().window(mr::tumbling(30s)).sum("customers").retain(2min).to("customers");
  cents.group_by_key().window(mr::session(2s)).count("visits").to("visits");
  orders.flat_map([](const Placed& event) { return event.data.items; })
      .group_by(&Item::product_id)
      .window(mr::hopping(1min, 10s))
      .sum("products", &Item::quantity)
      .to("products");
  cents.join("pairs", cents, mr::within(5s), std::plus<std::int64_t>())
      .window_all(mr::tumbling(10s))
      .sum("pair-sums")
      .to("pairs");
}

}  // namespace

int main(int argc, char** argv) {
  bool copy = false;
  const auto build = [&](mr::Topology& topology) {
    if (!copy) return build_job(topology);
    for (const std::string topic : {"customers", "visits", "products", "pairs"})
      topology.stream<mr::Json>(topic).to(topic + "-copy");
  };
  return mr::main({.flags = {{"--copy", &copy, "Only copy the job's results"}}, .build = build}, argc, argv);
}
