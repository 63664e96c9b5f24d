// The chart and the table of results, in a browser.
#include <csignal>

#include <fmt/format.h>

#include "app/http/browser.hpp"

namespace {

// Returns the address of a report of `window_stats` over lines of "at,zone,fare".
std::string report_on_trips(const mr::detail::TemporaryDirectory& folder, const std::string& trips,
                            const std::string& window) {
  const std::string input = folder.path() / "trips.csv";
  const std::string report = folder.path() / "report.html";
  write_file(input, "at,zone,fare\n" + trips);
  const Outcome outcome =
      run({"window_stats", "replay", "--source", "trips", "--input", "trips=" + input, "--time-field", "at",
           "--key-field", "zone", "--value-field", "fare", "--window", window, "--report", report});
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return "file://" + report;
}

std::string trip(mr::Duration after_opening, const std::string& zone, int fare) {
  return fmt::format("{},{},{}\n", mr::to_string(Shop::opening + after_opening), zone, fare);
}

}  // namespace

TEST_CASE("A report starts on the largest keys and the range of the data, zooms, and has a table of all results") {
  // Zone z1 comes first and has the fewest trips, but the highest fares. One trip has a date that is years off.
  std::string trips = "2009-01-01T00:00:00Z,z1,5\n";
  for (int hour = 0; hour <= 400; ++hour) {
    for (int zone = 1; zone <= 9; ++zone) {
      for (int count = 0; count < zone; ++count)
        trips += trip(hour * 1h, fmt::format("z{}", zone), zone == 1 ? 1000 + hour : 1);
    }
  }
  const mr::detail::TemporaryDirectory folder;
  Browser browser(Browser::Theme::light, 1280);
  browser.open(report_on_trips(folder, trips, "tumbling:1h"));

  CHECK(browser.shows("#results .legend", "z9z8z7z6z5"));
  CHECK(browser.shows("#results .chart-note",
                      "The 5 largest of 9 keys. From 2026-04-10 14:00:00 to 2026-04-27 06:00:00"));
  CHECK(browser.shows("#results .chart-note", "leaves out 1 result at other times"));
  CHECK(browser.evaluate("document.querySelector('#results .trace').getAttribute('d').split(/[ML]/).length - 1")
            .as_integer() == 401);
  CHECK(browser.text("#result-note").empty());
  browser.photograph("results-light-laptop");

  browser.click("#results [data-action=in]");
  CHECK(browser.shows("#results .chart-note", "From 2026-04-14 18:00:00 to 2026-04-23 02:00:00"));
  browser.drag("#results .plot", -20, 20);
  CHECK(browser.shows("#results .chart-note", "From 2026-04-18 "));
  browser.click("#results [data-action=all]");
  CHECK(browser.shows("#results .chart-note", "From 2009-01-01 00:00:00"));
  browser.click("#results [data-action=reset]");

  browser.click("#results .measure option[value=sum]");
  CHECK(browser.shows("#results .legend", "z1z9z8z7z6"));
  browser.click("#results .legend [value=z9]");
  browser.type("#results .add-key", "z2\uE007");
  CHECK(browser.shows("#results .legend", "z1z8z7z6z2"));

  CHECK(browser.shows("#results .pages", "1 to 25 of 3,610 results"));
  browser.click("#results .sort[value='.sum']");
  CHECK(browser.shows("#results .rows tr:nth-child(2)", "z12026-04-27 06:00:002026-04-27 07:00:0011400"));
  browser.type("#results .filter input", "z1");
  browser.click("#results .pages .last");
  CHECK(browser.shows("#results .pages", "401 to 402 of 402 results"));
  CHECK(browser.shows("#results .rows tr:last-child", "z12009-01-01 00:00:00"));
  CHECK(browser.shows("#store-rows", "retains no closed ones. Those are under Results"));
}

TEST_CASE("Results have the times of their window's zone, and no line crosses a gap") {
  std::string trips;
  for (const int day : {0, 1, 2, 5, 6}) trips += trip(day * 24h, "z", 1);
  const mr::detail::TemporaryDirectory folder;
  Browser browser(Browser::Theme::light, 1280);
  browser.open(report_on_trips(folder, trips, "days:Asia/Kolkata"));

  CHECK(browser.shows("#results .chart-note", "From 2026-04-10 00:00:00 to 2026-04-16 00:00:00, Asia/Kolkata"));
  CHECK(browser.shows("#results .rows tr:nth-child(2)", "z2026-04-16 00:00:002026-04-17 00:00:00"));
  CHECK(browser.text("#results .time") == "2026-04-10");
  CHECK(browser.evaluate("document.querySelector('#results .trace').getAttribute('d').replace(/[^ML]/g, '')").text() ==
        "MLLML");
  browser.click("#results .zone option[value=UTC]");
  CHECK(browser.shows("#results .rows tr:nth-child(2)", "z2026-04-15 18:30:00"));
}

TEST_CASE("A report that cannot hold all results says how many it leaves out") {
  constexpr int windows = 5000;
  std::string trips;
  for (int hour = 0; hour < windows; ++hour) trips += trip(hour * 1h, std::string(2000, 'z'), 1);
  const mr::detail::TemporaryDirectory folder;
  Browser browser(Browser::Theme::light, 1280);
  browser.open(report_on_trips(folder, trips, "tumbling:1h"));

  REQUIRE(browser.shows("#result-note", "Cut: the chart and the table leave out "));
  const auto number_in = [&](const std::string& selector) {
    return browser
        .evaluate("Number(/([0-9,]+) results/.exec(document.querySelector('" + selector +
                  "').textContent)[1].replace(',', ''))")
        .as_integer();
  };
  CHECK(number_in("#result-note") + number_in("#results .pages") == windows);
}

TEST_CASE("The chart never turns to late records, and keeps its results and the user's choice through a failover") {
  Cluster cluster;
  const std::string trips = cluster.create("trips", 1, {{"retention.ms", "-1"}});
  const std::string stats = cluster.name("stats");
  const auto send = [&](mr::Duration after_opening) {
    const std::string time = mr::to_string(Shop::opening + after_opening);
    cluster.produce(trips, {{"", fmt::format(R"({{"at":"{}","zone":"z","fare":7}})", time)}});
  };
  const std::string address = loopback(free_port());
  const mr::detail::TemporaryDirectory state;
  const Lines command =
      Lines{"window_stats", "run", "--source", trips, "--sink", stats, "--app-id", cluster.name("app")} +
      Lines{"--time-field", "at", "--key-field", "zone", "--value-field", "fare"} +
      Lines{"--window", "tumbling:1m", "--max-delay", "0s", "--idle-timeout", "never"} +
      Lines{"--brokers", cluster.settings.brokers, "--create-topics", "--http", address} +
      Lines{"--state-dir", state.path(), "-X", "session.timeout.ms=3000"};
  std::optional<Process> worker(std::in_place, command);
  REQUIRE(eventually([&] { return fetch(address, "/readyz").status == 200; }));
  Browser browser(Browser::Theme::light, 1280);
  browser.open("http://" + address + "/");
  const auto chosen = [&](const std::string& selector) {
    return browser.evaluate("document.querySelector('" + selector + "').value").text();
  };

  send(10min);
  send(0min);
  CHECK(browser.shows("#tiles", "Late1"));
  CHECK(browser.shows("#tiles", "Results out0"));
  CHECK(chosen("#result-topic") == stats);
  CHECK(browser.shows("#results", "No results yet"));

  send(11min);
  CHECK(browser.shows("#results .rows", "z2026-04-10 14:10:00"));
  CHECK(browser.shows("#tiles", "Results out1"));
  browser.click("#results .measure option[value=max]");
  REQUIRE(eventually([&] { return cluster.values(stats).size() == 1; }));

  worker->stop(SIGKILL);
  CHECK(browser.shows("#state", "no answer"));
  worker.emplace(command);
  send(1min);
  CHECK(browser.shows("#tiles", "Late2"));
  CHECK(chosen("#result-topic") == stats);
  CHECK(browser.shows("#results .pages", "1 to 1 of 1 result"));
  send(12min);
  CHECK(browser.shows("#results .pages", "1 to 2 of 2 results"));
  CHECK(chosen("#results .measure") == "max");

  browser.click("#result-topic option[value=" + stats + "-late]");
  browser.click("#results .grouping option[value='by value.zone']");
  browser.await_refreshes(1);
  CHECK(browser.text("#results .legend") == "z");
}
