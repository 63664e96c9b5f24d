// The benchmark's job, as any user would write it: the count and total of each customer's orders by window.
#include <millrace/avro.hpp>
#include <millrace/millrace.hpp>

#include "../app/programs/totals.hpp"

using namespace std::chrono_literals;
namespace mr = millrace;

struct Order {
  struct Data {
    std::string customer_id;
    std::int64_t total_cents = 0;
  };
  mr::Time occurred_at;
  Data data;
};
BOOST_HANA_ADAPT_STRUCT(Order::Data, customer_id, total_cents);
BOOST_HANA_ADAPT_STRUCT(Order, occurred_at, data);

// NOLINTNEXTLINE(bugprone-exception-escape): mr::main catches what `build` throws.
int main(int argc, char** argv) {
  std::string job = "keyed";
  std::string window = "tumbling:1m";
  std::string source = "orders";
  std::string sink = "totals";
  bool avro = false;

  const auto build = [&](mr::Topology& topology) {
    const bool updates = job == "running" || job == "sprawling";
    if (job != "keyed" && job != "rekeyed" && job != "hopping" && job != "distinct" && !updates) {
      throw mr::SetupError("--job is keyed, rekeyed, hopping, distinct, running or sprawling");
    }
    const auto customer = [](const Order& order) -> const std::string& { return order.data.customer_id; };
    const auto orders = topology.stream<Order>(source, {.max_delay = 1s,
                                                        .idle_timeout = mr::never,
                                                        .time = &Order::occurred_at,
                                                        .key = customer,
                                                        .partitioned_by_key = true,
                                                        .codec = avro ? mr::avro<Order>() : mr::json<Order>()});
    if (updates) {
      orders.group_by_key().window(mr::tumbling(24h)).emit_updates().aggregate<Tally>("totals").to(sink);
      return;
    }
    if (job == "distinct") {
      const auto cents = [](const Order& order) { return order.data.total_cents; };
      orders.group_by([](const Order&) { return std::string("all"); })
          .window(mr::parse_window(window))
          .aggregate("totals", mr::agg::all<Totals>(mr::agg::count_distinct(customer), mr::agg::sum(cents)))
          .to(sink);
      return;
    }
    (job == "rekeyed" ? orders.group_by(customer) : orders.group_by_key())
        .window(job == "hopping" ? mr::hopping(5min, 1min) : mr::parse_window(window))
        .aggregate<Tally>("totals")
        .to(sink);
  };
  return mr::main(
      {.about = "The count and total of each customer's orders by window",
       .flags = {{"--job", &job,
                  "keyed, rekeyed (through a repartition), hopping, distinct, or running or sprawling (updates)"},
                 {"--window", &window, "Of the jobs keyed and rekeyed"},
                 {"--source", &source, "The topic of orders, keyed by customer"},
                 {"--avro", &avro, "The orders are Avro"},
                 {"--sink", &sink, "The topic of results"}},
       .build = build},
      argc, argv);
}
