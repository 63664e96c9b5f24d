#include "formats/frozen_job.hpp"

#include <fmt/format.h>

using namespace std::chrono_literals;
namespace mr = millrace;

namespace frozen {

struct Sale {
  std::string shop;
  std::int64_t cents = 0;
  double weight = 0;
  std::vector<std::string> tags;
  std::optional<mr::Time> paid;
};

struct Summary {
  double weight = 0;
  std::int64_t shops = 0;
  std::string first;
  std::vector<std::string> dearest;
  std::vector<std::int64_t> all;
};

}  // namespace frozen

BOOST_HANA_ADAPT_STRUCT(frozen::Sale, shop, cents, weight, tags, paid);
BOOST_HANA_ADAPT_STRUCT(frozen::Summary, weight, shops, first, dearest, all);

namespace {

using frozen::Sale;
using Sales = mr::Stream<std::string, Sale>;

struct Copy final : mr::ReadModel<std::string, std::int64_t> {
  explicit Copy(Outside& target) : outside(target) {}
  void write(std::span<const mr::RowChange<std::string, std::int64_t>> changes) override {
    if (outside.is_away) throw std::runtime_error("it is away");
    for (const auto& change : changes) outside.rows[change.key] = change.value.value_or(0);
  }
  bool is_empty() override { return outside.rows.empty(); }
  Outside& outside;
};

void add_windows(const Sales& sales) {
  namespace agg = mr::agg;
  sales.group_by(&Sale::shop).window(mr::hopping(400ms, 100ms)).sum("hops", &Sale::cents).retain(1h).to("hops");
  sales.group_by(&Sale::shop).window(mr::session(200ms)).mean("sessions", &Sale::weight).to("sessions");
  sales.group_by_key().window(mr::sliding(150ms)).max("slides", &Sale::cents).to("slides");
  sales.group_by_key()
      .window(mr::tumbling(700ms).allowed_lateness(100ms))
      .emit_on_time()
      .aggregate("summaries", agg::all<frozen::Summary>(
                                  agg::sum(&Sale::weight), agg::count_distinct(&Sale::shop), agg::first(&Sale::shop),
                                  agg::top_k(2, &Sale::cents, &Sale::shop), agg::collect(&Sale::cents)))
      .to("rows-summaries");
}

void add_joins(const Sales& sales, const mr::Table<std::string, std::string>& homes) {
  const auto cents = sales.map_values(&Sale::cents);
  cents
      .left_join("pairs", cents.filter([](std::int64_t each) { return each % 2 == 0; }), mr::within(100ms),
                 [](std::int64_t left, std::optional<std::int64_t> right) { return std::pair(left, right); })
      .to("pairs");
  sales.join("homes", homes, [](const Sale& sale, const std::string& home) { return std::pair(sale, home); })
      .to("with-homes");
  const auto counts = sales.group_by_key().count("counts");
  homes.join("both", counts, [](const std::string& home, std::int64_t count) { return std::pair(home, count); })
      .to("rows-both");
  homes
      .join(
          "referred", sales.group_by(&Sale::shop).sum("takings", &Sale::cents),
          [](const std::string& home) { return home; },
          [](const std::string&, std::int64_t takings) { return takings; })
      .to("rows-referred");
}

void add_processor(const Sales& sales) {
  const auto watch = sales.processor("watch");
  const auto totals = watch.store<std::int64_t>("totals", 1h);
  const auto recent = watch.window_store<std::int64_t>("recent", 1h);
  const auto spells = watch.session_store<bool>("spells", 1h);
  const auto notes = watch.output<std::string>();
  watch.on_record([=](mr::Context<std::string>& context, const Sale& sale) {
    context[totals].update(context.key()) += sale.cents;
    context[recent].put(context.key(), context.time(), sale.cents);
    context[spells].put(context.key(), context.time(), context.time() + 1ms, true);
    context.set_timer(context.time() + 300ms);
  });
  watch.on_timer([=](mr::Context<std::string>& context) {
    context.send(notes, fmt::format("{} {} {}", *context[totals].get(context.key()),
                                    context[recent].fetch(context.key(), mr::Time(), context.time()).size(),
                                    context[spells].find(context.key(), mr::Time(), context.time()).size()));
  });
  notes.to("notes");
}

void add_collection_stores(const Sales& sales) {
  const auto tally = sales.processor("tally");
  const auto prices = tally.list_store<std::int64_t>("price-lists");
  const auto shops = tally.map_store<std::string, std::int64_t>("shop-maps");
  const auto notes = tally.output<std::string>();
  tally.in_time_order();
  tally.on_record([=](mr::Context<std::string>& context, const Sale& sale) {
    context[prices].push_back(context.key(), sale.cents);
    const auto oldest = context[prices].size(context.key()) > 4 ? context[prices].pop_front(context.key()) : 0;
    context.send(notes, fmt::format("{} {}", *oldest, ++context[shops].update(context.key(), sale.shop)));
  });
  notes.to("tallies");
}

// Returns the stream of sales.
Sales add_frozen_job(mr::Topology& topology, Outside& outside) {
  Sales sales = topology.stream<Sale>("sales", {.max_delay = 100ms, .idle_timeout = mr::never});
  const auto homes = topology.table<std::string>("homes", {.max_delay = 100ms, .idle_timeout = mr::never});
  add_windows(sales);
  add_joins(sales, homes);
  add_processor(sales);
  sales.deduplicate("seen", 1h, [](const Sale& sale) { return sale.cents % 40; }, {.same_key = true}).to("fresh");
  sales.rekey(&Sale::shop).in_time_order("ordered").to("ordered");
  const auto call = [&outside](const Sale&) {
    if (outside.is_away) throw std::runtime_error("it is away");
  };
  sales.effect("receipts", call, {.retries = {1min}}).to("receipts");
  sales.group_by([](const Sale& sale) { return std::to_string(sale.cents); })
      .count("prices")
      .into("copy", std::make_shared<Copy>(outside));
  return sales;
}

}  // namespace

mr::Topology frozen_job(Outside& outside) {
  mr::Topology topology;
  add_frozen_job(topology, outside);
  return topology;
}

mr::Topology frozen_job_with_collections(Outside& outside) {
  mr::Topology topology;
  add_collection_stores(add_frozen_job(topology, outside));
  return topology;
}

void put_input(mr::detail::MemoryLog& log, int from, int to) {
  for (int number = from; number < to; ++number) {
    const mr::Time time(mr::Duration(1000 + 20 * number - number * 7 % 50));
    const std::string key = fmt::format("k{}", number % 3);
    std::string sale;
    mr::json<Sale>().write({fmt::format("s{}", number % 4), number * 37 % 101, number / 8.0, {"a", key}, time},
                           mr::Form::bytes, sale);
    log.append("sales", {key, sale, time, {{"trace", key}}});
    if (number % 10 == 0 && number < 40) log.append("homes", {key, fmt::format("s{}", number % 4), time});
    log.append("homes", {.watermark = time - 100ms});
  }
}
