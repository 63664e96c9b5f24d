// Answers a shop's everyday questions from its order lines: the best products of each hour, each customer's total over
// 30 days, the day so far, and the best customers.
#include <millrace/millrace.hpp>

using namespace std::chrono_literals;
namespace mr = millrace;
namespace agg = mr::agg;

struct Sale {
  mr::Time at;
  std::string customer;
  std::string product;
  std::int64_t quantity = 0;
  std::int64_t unit_cents = 0;

  [[nodiscard]] std::int64_t cents() const { return quantity * unit_cents; }
  [[nodiscard]] bool is_return() const { return quantity < 0; }
};
BOOST_HANA_ADAPT_STRUCT(Sale, at, customer, product, quantity, unit_cents);

struct Day {
  std::int64_t cents = 0;
  std::int64_t customers = 0;
  std::int64_t returns = 0;
  double median_cents = 0;
};
BOOST_HANA_ADAPT_STRUCT(Day, cents, customers, returns, median_cents);

int main(int argc, char** argv) {
  mr::Topology topology;
  const auto sales = topology.stream<Sale>("sales", {.max_delay = 1min, .idle_timeout = 5min, .time = &Sale::at});
  const auto customers = sales.group_by(&Sale::customer);

  sales.group_by(&Sale::product)
      .window(mr::tumbling(1h))
      .sum("sold", &Sale::quantity)
      .top("best-products", 5)
      .to("best-products");
  customers.sum("spent", &Sale::cents).top("best-customers", 3).to("best-customers");

  const auto totals = customers.over(mr::preceding(30 * 24h)).sum("thirty-days", &Sale::cents);
  totals.to("thirty-day-totals");
  totals.late().to("late-sales");

  sales.window_all(mr::cumulating(mr::days("Europe/London"), 6h))
      .aggregate("day-so-far", agg::all<Day>(agg::sum(&Sale::cents), agg::approx_count_distinct(&Sale::customer),
                                             agg::count().where(&Sale::is_return), agg::quantile(0.5, &Sale::cents)))
      .to("day-so-far");
  return mr::main(topology, argc, argv);
}
