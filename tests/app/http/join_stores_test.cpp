// Queries about the stores of joins.
#include <fmt/format.h>

#include <millrace/engine/io/partitioner.hpp>

#include "app/http/browser.hpp"

namespace {

// One join of each kind, on a real broker.
struct AllJoins {
  static constexpr std::int32_t partitions = 2;

  AllJoins() {
    for (const char* name : {"orders", "payments", "prices", "stock", "titles", "out", "rows"})
      cluster.create(name, partitions, {{"retention.ms", "-1"}});
    const mr::SourceOptions<std::int64_t, std::string> timed{.max_delay = 0s, .idle_timeout = mr::never};
    const auto orders = topology.stream<std::int64_t>(cluster.name("orders"), timed);
    const auto payments = topology.stream<std::int64_t>(cluster.name("payments"), timed);
    const auto prices = topology.table<std::int64_t>(cluster.name("prices"), {.max_delay = 0s});
    const auto stock = topology.table<std::int64_t>(cluster.name("stock"), {.max_delay = 0s});
    const auto titles = topology.global_table<std::string>(cluster.name("titles"));
    const auto first = [](std::int64_t left, const auto& /*right*/) { return left; };
    const std::string out = cluster.name("out");
    orders.left_join("paid", payments, {.before = 1min, .after = 15min}, first).to(out);
    orders.join("priced", prices, first).to(out);
    orders.join("titled", titles, first).to(out);
    orders.join_as_of("history", prices, 24h, [](std::int64_t) { return Shop::opening; }, first).to(out);
    prices.join("stocked", stock, first).to(cluster.name("rows"));
    prices.join(
              "referred", stock, [](std::int64_t price) { return std::to_string(price); }, first)
        .to(cluster.name("rows"));
  }

  void start() {
    service.emplace(
        topology, mr::ServiceOptions{{"--brokers", cluster.settings.brokers, "--app-id", cluster.name("app"), "--http",
                                      "127.0.0.1:0", "--state-dir", state.path()}});
    REQUIRE(service->wait_until_running(1min));
  }

  static Cluster::Message message(const std::string& key, const std::string& value, mr::Duration time) {
    return {key, value, Shop::opening + time, mr::detail::partition_for(key, partitions)};
  }

  void put(const std::string& topic, const std::string& key, const std::string& value, mr::Duration time) const {
    cluster.produce(cluster.name(topic), {message(key, value, time)});
  }

  // Raises the watermark of every partition.
  void advance(const std::string& topic, mr::Duration time) const {
    std::vector<Cluster::Message> records(8);
    for (int key = 0; Cluster::Message& record : records) record = message(std::to_string(key++), "1", time);
    cluster.produce(cluster.name(topic), records);
  }

  // Waits until a key has this value. An empty text stands for no such key.
  [[nodiscard]] bool has(const std::string& store, const std::string& key, const std::string& wanted) const {
    http::Response last;
    const bool found = eventually(
        [&] {
          last = fetch(service->http_address(), "/stores/" + store + "/keys/" + key);
          return wanted.empty() ? last.status == 404 : last.body.ends_with(R"("value":)" + wanted + "}\n");
        },
        30s);
    UNSCOPED_INFO(last.body);
    return found;
  }

  // Follows pages of one key each.
  [[nodiscard]] Lines keys(const std::string& store, const std::string& prefix = "") const {
    Lines found;
    for (mr::Json next(fmt::format("/stores/{}?limit=1&prefix={}", store, prefix)); !next.is_null();) {
      const mr::Json page = fetch_json(service->http_address(), next.text());
      for (const mr::Json& row : page["rows"].elements()) found.push_back(row["key"].text());
      next = page["next"];
    }
    return found;
  }

  Cluster cluster;
  mr::detail::TemporaryDirectory state;
  mr::Topology topology;
  std::optional<mr::Service> service;
};

}  // namespace

TEST_CASE("A stream join's store shows the records that can still find a partner") {
  AllJoins joins;
  joins.start();
  // An order without a payment has an entry of its own, and a payment is in the join's log.
  joins.put("orders", "ann", "9007199254740993", 0min);
  joins.put("payments", "bob", "7", 0min);
  joins.put("payments", "bea", "8", 0min);
  CHECK(joins.has("paid", "ann",
                  R"({"left":{"count":1,"records":[{"time":"2026-04-10T14:00:00.000Z","value":9007199254740993}]},)"
                  R"("right":{"count":0,"records":[]}})"));
  CHECK(joins.has("paid", "bob",
                  R"({"left":{"count":0,"records":[]},)"
                  R"("right":{"count":1,"records":[{"time":"2026-04-10T14:00:00.000Z","value":7}]}})"));
  CHECK(eventually([&] { return joins.keys("paid") == Lines{"ann", "bea", "bob"}; }));
  CHECK(joins.keys("paid", "b") == Lines{"bea", "bob"});
  CHECK_THROWS_WITH(joins.service->store<std::int64_t>("paid").get("ann"), ContainsSubstring("only as JSON"));

  Browser browser(Browser::Theme::light, 1280);
  browser.open("http://" + joins.service->http_address() + "/");
  REQUIRE(browser.shows("#store", "paid"));
  browser.click("#store option[value=paid]");
  CHECK(browser.shows("#store-rows", "9007199254740993"));

  std::vector<Cluster::Message> payments(150, AllJoins::message("bob", "", 1min));
  for (int count = 0; Cluster::Message& payment : payments) payment.value = std::to_string(count++);
  joins.cluster.produce(joins.cluster.name("payments"), payments);
  const auto waiting = [&] {
    return fetch_json(joins.service->http_address(), "/stores/paid/keys/bob")["value.right"];
  };
  REQUIRE(eventually([&] { return waiting()["count"].as_integer() == 151; }));
  const mr::Json shown = waiting()["records"];
  REQUIRE(shown.size() == 100);
  CHECK(shown.elements()[99]["value"].as_integer() == 149);

  for (const char* topic : {"orders", "payments"}) joins.advance(topic, 1h);
  CHECK(joins.has("paid", "ann", ""));
  CHECK(joins.has("paid", "bob", ""));
}

TEST_CASE("The store of a join with a table shows the rows that the join keeps") {
  AllJoins joins;
  joins.put("prices", "tea", "3", 0min);
  joins.put("prices", "tea", "4", 1min);
  joins.put("prices", "jam", "5", 1min);
  joins.put("stock", "tea", "40", 1min);
  joins.put("titles", "tea", "Green tea", 0min);
  joins.advance("orders", 2min);
  // The rows are dated in the past. A table that went idle before they came would give them a later time.
  joins.start();
  CHECK(joins.has("priced", "tea", R"({"right":4})"));
  CHECK(joins.has("history", "tea", R"({"right":4})"));
  CHECK(joins.has("titled", "tea", R"({"right":"Green tea"})"));
  CHECK(joins.has("stocked", "tea", R"({"left":4,"right":40})"));
  CHECK(joins.has("stocked", "jam", R"({"left":5,"right":null})"));
  CHECK(joins.has("referred", "tea", R"({"left":4})"));
  CHECK(joins.has("referred-foreign", "tea", R"({"right":40})"));

  joins.cluster.produce(joins.cluster.name("prices"),
                        {{"jam", std::nullopt, {}, mr::detail::partition_for("jam", AllJoins::partitions)}});
  for (const char* store : {"priced", "stocked", "referred"}) {
    CAPTURE(store);
    CHECK(joins.has(store, "jam", ""));
    CHECK(joins.keys(store) == Lines{"tea"});
  }
}
