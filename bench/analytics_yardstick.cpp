// The benchmark's analytics jobs, as any user would write them.
#include <millrace/millrace.hpp>

using namespace std::chrono_literals;
namespace mr = millrace;

struct Order {
  struct Data {
    std::int64_t total_cents = 0;
  };
  mr::Time occurred_at;
  Data data;
};
BOOST_HANA_ADAPT_STRUCT(Order::Data, total_cents);
BOOST_HANA_ADAPT_STRUCT(Order, occurred_at, data);

namespace {

using Customers = mr::Grouped<std::string, std::int64_t>;

void write_top(const Customers& customers, const std::string& sink) {
  const auto rows = [](const auto& minute) {
    std::vector<mr::KeyValue<std::string, std::array<std::int64_t, 3>>> ranks;
    ranks.reserve(minute.value.size());
    for (const auto& [customer, total] : minute.value)
      ranks.push_back({customer, {minute.start.time_since_epoch().count(), std::ssize(ranks) + 1, total}});
    return ranks;
  };
  customers.window(mr::tumbling(1min)).sum("totals").top("top", 10).to_stream().flat_map(rows).to(sink);
}

void write_trailing(const Customers& customers, const std::string& sink) {
  customers.over(mr::preceding(30 * 24h)).sum("totals").to(sink);
}

void write_pattern(const Customers& customers, const std::string& sink) {
  const auto is_small = [](std::int64_t cents) { return cents < 10'000; };
  const auto is_large = [](std::int64_t cents) { return cents >= 45'000; };
  const auto pattern =
      mr::Pattern<std::int64_t>("first", is_small).next("second", is_small).followed_by("large", is_large).within(10s);
  customers.match("matches", pattern)
      .map([](const mr::Match<std::int64_t>& match) {
        return std::array{match["first"][0], match["second"][0], match["large"][0]};
      })
      .to(sink);
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): mr::main catches what `build` throws.
int main(int argc, char** argv) {
  std::string job = "top";
  std::string source = "orders";
  std::string sink = "results";
  const auto build = [&](mr::Topology& topology) {
    const Customers customers =
        topology.stream<Order>(source, {.max_delay = 1s, .idle_timeout = mr::never, .time = &Order::occurred_at})
            .map_values([](const Order& order) { return order.data.total_cents; })
            .group_by_key();
    if (job == "top") return write_top(customers, sink);
    if (job == "trailing" || job == "trailing-sql") return write_trailing(customers, sink);
    if (job == "pattern") return write_pattern(customers, sink);
    throw mr::SetupError("--job is top, trailing, trailing-sql or pattern");
  };
  return mr::main(
      {.about = "Rankings, running totals and patterns over each customer's orders",
       .flags = {{"--job", &job, "top, trailing or pattern. trailing-sql differs from trailing only in Flink"},
                 {"--source", &source, "The topic of orders, keyed by customer"},
                 {"--sink", &sink, "The topic of results"}},
       .build = build},
      argc, argv);
}
