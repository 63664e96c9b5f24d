// The findings, the tiles and the lists of records, in a browser.
#include <csignal>

#include "app/http/browser.hpp"

TEST_CASE("When the producers stop, the page says so and blames no partition") {
  Shop shop;
  for (int partition = 0; partition < Shop::partitions; ++partition)
    shop.sell("c" + std::to_string(partition), "1", partition * 1s, partition);
  const std::string address = shop.start({"--idle-timeout", "1m"}).http_address();
  Browser browser(Browser::Theme::light, 1280);
  browser.open("http://" + address + "/");

  CHECK(browser.shows("#findings .notice", "no record on any partition of '" + shop.prefix + "sales' for 1"));
  CHECK(browser.shows("#state.notice", "no input"));
  CHECK_THAT(browser.text("#findings"), !ContainsSubstring("--idle-timeout") && !ContainsSubstring("Partition"));
  CHECK_THAT(browser.text("#partitions"), !ContainsSubstring("holds the watermark"));
}

TEST_CASE("A misspelt time field is a problem on the page, although its records are skipped") {
  Cluster cluster;
  const std::string trips = cluster.create("trips", 1);
  cluster.produce(trips, std::vector<Cluster::Message>(3, {"", R"({"at":"2026-04-10T14:00:00Z"})"}));
  const std::string address = loopback(free_port());
  const mr::detail::TemporaryDirectory state;
  const Process worker(Lines{"window_stats", "run", "--source", trips, "--sink", cluster.name("stats")} +
                       Lines{"--app-id", cluster.name("app"), "--time-field", "att", "--on-bad-record", "skip"} +
                       Lines{"--window", "tumbling:1m", "--max-delay", "0s", "--idle-timeout", "never"} +
                       Lines{"--brokers", cluster.settings.brokers, "--create-topics", "--http", address} +
                       Lines{"--state-dir", state.path()});
  REQUIRE(eventually([&] { return fetch(address, "/readyz").status == 200; }));
  Browser browser(Browser::Theme::light, 1280);
  browser.open("http://" + address + "/");

  CHECK(browser.shows("#findings .problem", "Every record that has come from '" + trips + "' is bad"));
  CHECK(browser.shows("#findings .problem", "att"));
  CHECK(browser.shows("#state.problem", "needs attention"));
  CHECK_THAT(browser.text("#findings"), !ContainsSubstring("No record has come"));
}

TEST_CASE("When a worker dies, no total falls, the lag is unknown, and a look-up says which tasks do not answer") {
  Shop shop;
  const Lines addresses{loopback(free_port()), loopback(free_port())};
  // The dead worker keeps its tasks for the rest of the test.
  const Lines patient{"-X", "session.timeout.ms=300000"};
  const Process first(shop.command(addresses[0]) + patient);
  Process second(shop.command(addresses[1]) + patient);
  const auto share_tasks = [&] {
    const http::Response response = fetch(addresses[0], "/overview");
    if (response.status != 200) return false;
    const mr::Json view = mr::Json::parse(response.body);
    return view["complete"].as_bool() && view["workers"].size() == 2 &&
           view["workers"].elements()[0]["tasks"].size() == Shop::partitions;
  };
  REQUIRE(eventually(share_tasks));
  for (int partition = 0; partition < Shop::partitions; ++partition) {
    for (const mr::Duration time : {10min, 0min}) shop.sell("c" + std::to_string(partition), "1", time, partition);
  }
  Browser browser(Browser::Theme::light, 1280);
  browser.open("http://" + addresses[0] + "/");
  const std::string late = "#tiles .tile:nth-child(5)";
  CHECK(browser.shows(late, "Late4"));
  CHECK(browser.shows("#tiles .tile dd.faint", "/s now"));
  CHECK(browser.text("#tiles .tile dd") == "8");
  CHECK(browser.shows("#tiles", "Lag0"));

  second.stop(SIGKILL);
  CHECK(browser.shows("#tiles", "Lagunknown"));
  CHECK(browser.text(late + " dd") == "4");
  browser.type("#store-key", "nobody\uE007");
  CHECK(browser.shows("#store-rows", "It may be on one that does not: " + shop.prefix + "sales-"));
  CHECK(browser.shows("#store-note", addresses[1]));

  browser.open("http://" + addresses[0] + "/");
  CHECK(browser.shows(late, "Lateunknown"));
}

TEST_CASE("An unfolded late record stays unfolded and keeps the focus, while more late records come") {
  Shop shop;
  const std::string customer(100, 'x');
  shop.sell("ann", "1", 10min, 0);
  shop.sell(customer, "1", 0min, 0);
  Browser browser(Browser::Theme::light, 1280);
  browser.open("http://" + shop.start().http_address() + "/");
  REQUIRE(browser.shows("#late summary", customer));
  browser.click("#late summary");

  shop.cluster.produce(shop.prefix + "sales", std::vector<Cluster::Message>(25, {"bob", "1", Shop::opening}));
  CHECK(browser.shows("#tiles", "Late26"));
  browser.await_refreshes(1);
  CHECK_THAT(browser.text("#late details[open]"), ContainsSubstring(customer));
  CHECK(browser.evaluate("document.activeElement.tagName").text() == "SUMMARY");
  browser.click("#late summary");
  CHECK(browser.shows("#late", "bob: 1"));
}
