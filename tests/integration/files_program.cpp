// The typed jobs of the tests of files and Parquet.
#include <millrace/millrace.hpp>

using namespace std::chrono_literals;
namespace mr = millrace;

struct Sale {
  mr::Time at;
  std::string shop;
  std::optional<std::int64_t> cents;
};
BOOST_HANA_ADAPT_STRUCT(Sale, at, shop, cents);

struct Total {
  std::int64_t count = 0;
  std::int64_t sum = 0;

  void add(const Sale& sale) { merge({1, sale.cents.value_or(0)}); }
  void merge(const Total& other) {
    count += other.count;
    sum += other.sum;
  }
};
BOOST_HANA_ADAPT_STRUCT(Total, count, sum);

struct Item {
  std::string name;
  std::int64_t price = 0;
};
BOOST_HANA_ADAPT_STRUCT(Item, name, price);

struct Everything {
  std::uint64_t id = 0;
  std::optional<std::int8_t> small;
  bool ok = false;
  float ratio = 0;
  double amount = 0;
  std::chrono::sys_days day;
  mr::Time millis;
  std::chrono::sys_time<std::chrono::nanoseconds> nanos;
  std::chrono::microseconds took{};
  mr::Bytes blob;
  std::optional<Item> best;
  std::vector<Item> items;
  std::map<std::string, std::optional<std::int32_t>> counts;
  mr::Json extra;
};
BOOST_HANA_ADAPT_STRUCT(Everything, id, small, ok, ratio, amount, day, millis, nanos, took, blob, best, items, counts,
                        extra);

template <>
inline constexpr auto mr::field_rules<Item> = std::tuple{mr::decimal(&Item::price, 10, 2)};

// NOLINTNEXTLINE(bugprone-exception-escape): mr::main catches what `build` throws.
int main(int argc, char** argv) {
  std::string job = "totals";
  const auto build = [&](mr::Topology& topology) {
    if (job == "copy") return topology.stream<Everything>("events").to("stats");
    if (job == "latest") return topology.table<Sale>("events", {.key = &Sale::shop}).to("stats");
    const auto windows = topology.stream<Sale>("events", {.max_delay = mr::unlimited, .time = &Sale::at})
                             .group_by(&Sale::shop)
                             .window(mr::tumbling(1h));
    windows.aggregate<Total>("totals").to("stats");
    windows.late().to("stats-late");
  };
  return mr::main({.flags = {{"--job", &job}}, .build = build}, argc, argv);
}
