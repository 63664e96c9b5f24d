#include "shop.hpp"

#include <random>
#include <thread>

using namespace std::chrono_literals;
namespace mr = millrace;

void build_shop(mr::Topology& topology, const std::string& prefix, const std::atomic<bool>& stall) {
  const auto sold = topology.metrics().counter("shop_sales_total", "Sales by customer", {"customer"});
  const auto sizes = topology.metrics().histogram("shop_sale_cents", "The sizes of sales", {10, 100});
  const auto sales =
      topology
          .stream<std::int64_t>(prefix + "sales",
                                {.max_delay = 1s, .idle_timeout = mr::never, .custom_partitioner = "by the test"})
          .filter([sold, sizes, &stall](const std::string& customer, std::int64_t amount) {
            while (amount == -1 && stall) std::this_thread::sleep_for(10ms);
            sold.add(1, {customer});
            sizes.observe(static_cast<double>(amount));
            return true;
          });
  sales.event_sourced("totals", std::int64_t{0}, [](std::int64_t& sum, std::int64_t amount) { sum += amount; })
      .retain(1h);
  std::ignore = sales.group_by([](std::int64_t amount) { return amount; }).count("amounts");
  sales.group_by_key().window(mr::tumbling(1min)).sum("minutes").retain(24h).to(prefix + "minutes");
  sales
      .event_sourced("stamps", std::int64_t{0},
                     [](std::int64_t& stamp, std::int64_t) { stamp = std::random_device()(); })
      .to(prefix + "stamps");
}
