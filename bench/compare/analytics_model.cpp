#include "analytics_model.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

namespace compare {
namespace {

using namespace std::chrono_literals;
using History = std::vector<PlacedOrder>;

void add_top(std::span<const PlacedOrder> orders, Results& results) {
  std::map<Time, std::map<std::uint64_t, std::int64_t>> minutes;
  for (const PlacedOrder& order : orders)
    minutes[std::chrono::floor<std::chrono::minutes>(order.time)][order.customer] += order.cents;
  for (const auto& [start, totals] : minutes) {
    std::vector<std::pair<std::int64_t, std::string>> ranking;
    for (const auto& [customer, total] : totals) ranking.emplace_back(-total, customer_id(customer));
    std::ranges::sort(ranking);
    for (std::size_t rank = 0; rank < std::min<std::size_t>(ranking.size(), 10); ++rank)
      results.add(ranking[rank].second,
                  fmt::format("[{},{},{}]", start.time_since_epoch().count(), rank + 1, -ranking[rank].first));
  }
}

void add_trailing(const std::string& customer, const History& history, Results& results) {
  std::int64_t total = 0;
  auto uncounted = history.begin();
  for (const PlacedOrder& order : history) {
    for (; uncounted != history.end() && uncounted->time <= order.time; ++uncounted) total += uncounted->cents;
    results.add(customer, fmt::format(R"({{"record":{},"value":{}}})", order.cents, total));
  }
}

void add_matches(const std::string& customer, const History& history, Results& results) {
  for (auto first = history.begin(); history.end() - first > 2; ++first) {
    if (first[0].cents >= 10'000 || first[1].cents >= 10'000) continue;
    const auto large =
        std::find_if(first + 2, history.end(), [](const PlacedOrder& order) { return order.cents >= 45'000; });
    if (large != history.end() && large->time - first->time < 10s)
      results.add(customer, fmt::format("[{},{},{}]", first[0].cents, first[1].cents, large->cents));
  }
}

}  // namespace

Results analytics_model(std::string_view job, std::span<const PlacedOrder> orders) {
  Results results;
  if (job == "top") {
    add_top(orders, results);
    return results;
  }
  std::map<std::uint64_t, History> customers;
  for (const PlacedOrder& order : orders) customers[order.customer].push_back(order);
  for (auto& [customer, history] : customers) {
    std::ranges::stable_sort(history, {}, &PlacedOrder::time);
    (job == "pattern" ? add_matches : add_trailing)(customer_id(customer), history, results);
  }
  return results;
}

}  // namespace compare
