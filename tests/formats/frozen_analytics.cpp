#include "formats/frozen_analytics.hpp"

using namespace std::chrono_literals;
namespace mr = millrace;

namespace frozen {

struct Price {
  std::string shop;
  std::int64_t cents = 0;
};

}  // namespace frozen

BOOST_HANA_ADAPT_STRUCT(frozen::Price, shop, cents);

mr::Topology frozen_analytics(Outside& /*outside*/) {
  namespace agg = mr::agg;
  using frozen::Price;
  mr::Topology topology;
  const auto prices = topology.stream<Price>("sales", {.max_delay = 100ms, .idle_timeout = mr::never});
  const auto all = prices.group_by([](const Price&) { return std::string("all"); });
  all.over(mr::preceding(900ms))
      .aggregate("past", agg::all(agg::sum(&Price::cents), agg::count_distinct(&Price::cents)))
      .to("past");
  all.lag("lag", &Price::cents).to("lag");

  const auto is_cheap = [](const Price& price) { return price.cents < 50; };
  const auto shops = prices.group_by(&Price::shop);
  shops
      .match("runs", mr::Pattern<Price>("cheap", is_cheap)
                         .one_or_more()
                         .followed_by("dear", std::not_fn(is_cheap))
                         .within(600ms)
                         .skip_to_next())
      .to("runs");

  shops.window(mr::cumulating(1500ms, 300ms))
      .aggregate("so-far", agg::all(agg::quantile(0.5, &Price::cents), agg::approx_count_distinct(&Price::cents),
                                    agg::variance(&Price::cents), agg::min(&Price::cents).where(is_cheap)))
      .to("so-far");
  const auto sums = shops.window(mr::hopping(400ms, 200ms)).sum("sums", &Price::cents);
  sums.top("top-shops", 2).to("top-shops");
  sums.to_table(500ms).to_stream().map_values([](const auto& row) { return row ? row->value : -1; }).to("expiring");
  shops.sum("takings", &Price::cents).top("best-shops", 2).to("rows-best-shops");

  const auto homes =
      topology.global_table<std::string>("homes").filter([](const std::string& home) { return home == "s9"; });
  prices
      .left_join("homes", homes,
                 [](const Price& price, const std::optional<std::string>& home) { return home.value_or(price.shop); })
      .to("homes-or-shops");
  return topology;
}
