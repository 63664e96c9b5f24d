// The contents of stores, in a browser.
#include <fmt/format.h>

#include "app/http/browser.hpp"

namespace {

// Returns the address of a report of `window_stats` over lines of "at,shop,cents", whose store retains its windows.
std::string report_with_store(const mr::detail::TemporaryDirectory& folder, const std::string& sales) {
  const std::string input = folder.path() / "sales.csv";
  const std::string report = folder.path() / "report.html";
  write_file(input, "at,shop,cents\n" + sales);
  REQUIRE(run({"window_stats", "replay", "--source", "sales", "--input", "sales=" + input, "--time-field", "at",
               "--key-field", "shop", "--value-field", "cents", "--window", "tumbling:1m", "--retain", "30d",
               "--report", report})
              .status == 0);
  return "file://" + report;
}

}  // namespace

TEST_CASE("A key with more windows than fit in one answer shows the newest first, and all can be reached") {
  constexpr int windows = 2848;
  std::vector<Cluster::Message> sales;
  std::string lines;
  for (int minute = 0; minute < windows; ++minute) {
    const mr::Time time = Shop::opening + minute * 1min;
    sales.push_back({"ann", fmt::format(R"({{"at":"{}","shop":"ann","cents":5}})", mr::to_string(time))});
    lines += mr::to_string(time) + ",ann,5\n";
  }
  Cluster cluster;
  const std::string topic = cluster.create("sales", 1);
  const std::string store = cluster.name("stats");
  cluster.produce(topic, sales);
  const std::string address = loopback(free_port());
  const mr::detail::TemporaryDirectory folder;
  const Process worker(
      Lines{"window_stats", "run", "--source", topic, "--sink", store, "--app-id", cluster.name("app")} +
      Lines{"--time-field", "at", "--key-field", "shop", "--value-field", "cents", "--retain", "30d"} +
      Lines{"--window", "tumbling:1m", "--max-delay", "0s", "--idle-timeout", "never"} +
      Lines{"--brokers", cluster.settings.brokers, "--create-topics", "--http", address} +
      Lines{"--state-dir", folder.path() / "state"});
  REQUIRE(eventually(
      [&] { return fetch(address, "/stores/" + store + "/keys/ann?from=2026-04-12T13:27:00Z").status == 200; }));

  Browser browser(Browser::Theme::light, 1280);
  for (const std::string& url : {"http://" + address + "/", report_with_store(folder, lines)}) {
    CAPTURE(url);
    browser.open(url);
    CHECK(browser.shows("#store-rows", "2026-04-12 13:27:00"));
    browser.click("#store-rows .link");
    CHECK(browser.shows("#store-chart .pages", "1 to 25 of 2,848 results"));
    CHECK(browser.shows("#store-chart .rows tr:nth-child(2)", "ann2026-04-12 13:27:00"));
    browser.click("#store-chart .pages .last");
    CHECK(browser.shows("#store-chart .rows tr:last-child", "ann2026-04-10 14:00:00"));
    CHECK(browser.text("#store-chart .measure") == "countsumminmaxnumber of results");
  }
}

TEST_CASE("A click on a key shows its present windows") {
  Shop shop;
  shop.sell("ann", "5", 0min, 0);
  const std::string address = shop.start().http_address();
  REQUIRE(eventually([&] { return fetch(address, "/stores/minutes/keys/ann").status == 200; }));
  Browser browser(Browser::Theme::light, 1280);
  browser.open("http://" + address + "/");
  REQUIRE(browser.shows("#store-rows", "ann"));
  browser.click("#store option[value=minutes]");
  REQUIRE(browser.shows("#store-rows", "2026-04-10 14:00:00"));

  shop.sell("ann", "8", 5min, 0);
  REQUIRE(eventually([&] { return fetch_json(address, "/stores/minutes/keys/ann")["windows"].size() == 2; }));
  browser.click("#store-rows .link");
  CHECK(browser.shows("#store-chart .rows tr:nth-child(2)", "2026-04-10 14:06:00open8"));
}

TEST_CASE("A look-up in a report says that the key may have been left out") {
  std::string sales;
  for (int shop = 100; shop < 300; ++shop) sales += fmt::format("2026-04-10T14:00:00Z,s{},5\n", shop);
  const mr::detail::TemporaryDirectory folder;
  Browser browser(Browser::Theme::light, 1280);
  browser.open(report_with_store(folder, sales));

  CHECK(browser.shows("#store-note", "Cut: the report has only the first 100 keys"));
  browser.type("#store-key", "s250\uE007");
  CHECK(browser.shows("#store-rows", "It may be among the keys that the report leaves out"));
}

TEST_CASE("On a phone, a store with long keys can be paged both ways, and a lost worker is named") {
  Shop shop;
  const std::string long_name(150, 'x');
  std::vector<Cluster::Message> sales;
  sales.reserve(30);
  for (int number = 10; number < 40; ++number)
    sales.push_back({std::to_string(number) + long_name, "1", Shop::opening + number * 1min});
  shop.cluster.produce(shop.prefix + "sales", sales);
  shop.sell(long_name, "1", 0min, 0);
  mr::Service& service = shop.start();
  const std::string address = service.http_address();
  REQUIRE(eventually([&] { return fetch(address, "/stores/totals/keys/" + long_name).status == 200; }));
  Browser browser(Browser::Theme::light, 390);
  browser.open("http://" + address + "/");
  const auto scrolled = [&] {
    return browser.evaluate("Math.round(document.getElementById('store-rows').scrollTop)").as_integer();
  };

  REQUIRE(browser.shows("#store-rows tr:nth-child(2)", "10x"));
  browser.evaluate("document.getElementById('store-rows').scrollTop = 200");
  REQUIRE(scrolled() == 200);
  browser.click("#store-pages [data-action=next]");
  CHECK(browser.shows("#store-rows tr:nth-child(2)", "30x"));
  CHECK(scrolled() == 0);
  browser.click("#store-pages [data-action=previous]");
  CHECK(browser.shows("#store-rows tr:nth-child(2)", "10x"));

  REQUIRE(browser.shows("#late", long_name));
  REQUIRE(browser.shows("#results .legend", long_name));
  CHECK(browser
            .evaluate("[...document.querySelectorAll('td, th, button, select, input')]"
                      ".filter((each) => each.getBoundingClientRect().right > innerWidth).length")
            .as_integer() == 0);
  browser.photograph("long-names-light-phone");

  service.stop();
  browser.click("#store-form button");
  CHECK(browser.shows("#state", "the worker at " + address + " cannot be reached"));
  CHECK(browser.shows("#store-note", "the worker at " + address + " cannot be reached"));
}
