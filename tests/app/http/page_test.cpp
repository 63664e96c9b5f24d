#include <millrace/engine/io/clock.hpp>

#include "app/http/browser.hpp"
#include "support/broker.hpp"

namespace {

constexpr const char* markup = "</script><img src=x onerror=\"document.title='taken'\"><!--";

void check_inert(Browser& browser) {
  CHECK(browser.evaluate("document.querySelectorAll('img').length").as_integer() == 0);
  CHECK_THAT(browser.evaluate("document.title").text(), ContainsSubstring("millrace"));
}

void check_fits(Browser& browser) {
  CHECK(browser.evaluate("document.documentElement.scrollWidth <= innerWidth").as_bool());
}

}  // namespace

TEST_CASE("The live page shows what holds results back, and keeps keys and payloads as text") {
  Shop shop;
  shop.sell(markup, "9007199254740993", 10s, 0);
  shop.sell(markup, "7", 70s, 0);
  shop.sell("ann", "1", 130s, 0);
  shop.sell(markup, "3", 20s, 0);
  shop.sell("ann", markup, 130s, 0);
  mr::Service& service = shop.start();
  Browser browser(Browser::Theme::dark, 390);
  browser.open("http://" + service.http_address() + "/");

  CHECK(browser.shows("#findings .problem", "Partition 1 of '" + shop.prefix + "sales' holds the watermark back"));
  CHECK(browser.shows("#findings .problem", "set --idle-timeout"));
  CHECK(browser.shows("#partitions tr:nth-child(2)", "sales / 1 holds the watermark"));
  CHECK(browser.shows("#state", "needs attention"));
  CHECK(browser.shows("#results .legend", markup));
  CHECK(browser.shows("#late", std::string(markup) + ": 3"));
  CHECK(browser.shows("#bad", std::string("ann: ") + markup));
  CHECK(browser.shows("#lateness", "1 of 4 records came behind the watermark"));
  CHECK(browser.shows("#lateness svg", "max_delay 1 s"));
  CHECK(browser.shows("#graph", "sum minutes"));
  CHECK(browser.shows("#workers", shop.prefix + "sales-3"));

  browser.type("#store-key", "</scr");
  browser.click("#store-form button");
  CHECK(browser.shows("#store-rows", std::string(markup) + "9007199254741003"));
  CHECK(eventually([&] { return browser.text("#store-rows").find("ann") == std::string::npos; }));
  browser.click("#store option[value=minutes]");
  CHECK(browser.shows("#store-rows .link", markup));
  browser.click("#store-rows .link");
  CHECK(browser.shows("#store-chart", "2026-04-10 14:01:002026-04-10 14:02:007"));
  check_inert(browser);
  check_fits(browser);
  browser.photograph("stalled-dark-phone");

  service.stop();
  CHECK(browser.shows("#state", "no answer"));
}

TEST_CASE("The live page shows two workers' results, and rates on the topology's edges") {
  Broker broker;
  const Lines kafka{"--brokers", broker.address(), "--create-topics"};
  const std::string start = mr::to_string(mr::detail::SystemClock().now() - 30min);
  REQUIRE(run(Lines{"order_generator", "--count", "36000", "--rate", "20", "--disorder", "4s", "--late-share", "0.002",
                    "--start", start} +
              kafka)
              .status == 0);
  const Lines addresses{loopback(free_port()), loopback(free_port())};
  const std::array<mr::detail::TemporaryDirectory, 2> states;
  const auto command = [&](int number) {
    return Lines{"orders_per_minute", "run", "--http", addresses[number], "--state-dir", states.at(number).path()} +
           kafka;
  };
  Process first(command(0));
  REQUIRE(eventually([&] { return fetch(addresses[0], "/stores/orders-per-minute/keys/EUR").status == 200; }));
  Process second(command(1));
  Process orders(Lines{"order_generator", "--rate", "20", "--disorder", "4s"} + kafka);

  Browser browser(Browser::Theme::light, 1280);
  browser.open("http://" + addresses[1] + "/");
  CHECK(browser.shows("#workers", addresses[0]));
  CHECK(browser.shows("#state", "running"));
  CHECK(browser.shows("#graph .rate", "/s"));
  CHECK(eventually(
      [&] { return browser.evaluate("document.querySelectorAll('#graph .flowing').length").as_integer() >= 4; }));
  CHECK(browser.shows("#results .legend", "EUR"));
  CHECK(eventually([&] { return browser.count("#results .rows tr") == 26; }));
  CHECK(browser.shows("#store-rows", "EUR"));
  CHECK(browser
            .evaluate("performance.getEntriesByType('resource').every((each) => each.name.startsWith(location.origin))")
            .as_bool());
  check_fits(browser);
  browser.photograph("live-light-laptop");
}

TEST_CASE("A replay's report is one file with the same views") {
  const mr::detail::TemporaryDirectory folder;
  const std::string input = folder.path() / "sales.jsonl";
  const std::string report = folder.path() / "report.html";
  std::string sales;
  for (const int second : {10, 70, 130, 20})
    sales += mr::Json::object(
                 {{"key", markup}, {"time", std::int64_t{second} * 1000 + 1'775'829'600'000}, {"value", second}})
                 .dump() +
             "\n";
  write_file(input, sales);
  const Lines replay{"shop_program", "replay", "--input", "sales=records:" + input, "--report"};
  CHECK_THAT(run(replay + Lines{input}).err, ContainsSubstring("--report would overwrite"));
  CHECK(run(replay + Lines{folder.path() / "no" / "report.html"}).status == 2);
  CHECK(read_file(input) == sales);
  REQUIRE(run(replay + Lines{report}).status == 0);

  Browser browser(Browser::Theme::dark, 1280);
  browser.open("file://" + report);
  CHECK(browser.shows("#state", "finished replay"));
  CHECK(browser.shows("#tiles", "Records in4"));
  CHECK(browser.shows("#findings", "--max-delay 71s (now 1s) would have kept every one"));
  CHECK(browser.shows("#results .legend", markup));
  CHECK(browser.shows("#late", "sales / 0 / 3"));
  CHECK(browser.shows("#store-rows", std::string(markup) + "230"));
  browser.click("#store option[value=minutes]");
  CHECK(browser.shows("#store-rows", std::string(markup) + "3"));
  CHECK(browser.evaluate("performance.getEntriesByType('resource').length").as_integer() == 0);
  check_inert(browser);
  browser.photograph("report-dark-laptop");
}
