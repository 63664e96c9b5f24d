#include <map>

#include <catch2/catch_test_macros.hpp>

#include <millrace/codec/json/json_value.hpp>

#include "support/process.hpp"

namespace {

std::string example_file(const std::string& name) { return MILLRACE_EXAMPLES_DIRECTORY "/" + name; }

// Returns one line for each record, with its topic and the given fields. If `only_topic` is given, only that topic's
// records are returned, and the lines do not name it.
Lines replayed(const Lines& command, const Lines& fields, const std::string& only_topic = "") {
  const Outcome outcome = run(command);
  CAPTURE(outcome.err);
  REQUIRE(outcome.status == 0);
  Lines found;
  for (const std::string& line : split_lines(outcome.out)) {
    const millrace::Json record = millrace::Json::parse(line);
    if (!only_topic.empty() && record["topic"].text() != only_topic) continue;
    std::string& text = found.emplace_back(only_topic.empty() ? record["topic"].text() : "");
    for (const std::string& field : fields) text += (text.empty() ? "" : " ") + record[field].text();
  }
  return found;
}

Lines replay_of(const std::string& program, const Lines& topics) {
  Lines command{program, "replay"};
  for (const std::string& topic : topics)
    command = command + Lines{"--input", topic + "=" + example_file(topic + ".csv")};
  return command;
}

}  // namespace

TEST_CASE("The visits example finds each visit, and the slow one") {
  CHECK(sorted(replayed(replay_of("visits", {"clicks"}), {"value.key", "value.value"})) ==
        Lines{"clicks-per-visit u1 1", "clicks-per-visit u1 2", "clicks-per-visit u2 1", "slow-visits u1 2.5"});
}

TEST_CASE("The unpaid_orders example flags the orders that were paid too late or never") {
  const Lines command = replay_of("unpaid_orders", {"orders", "payments"});
  CHECK(sorted(replayed(command, {"key"})) ==
        Lines{"paid-orders o1", "paid-orders o3", "unpaid-orders o2", "unpaid-orders o4"});
  CHECK(sorted(replayed(command + Lines{"--from", "2026-04-10T09:01:00Z", "--to", "2026-04-10T09:11:00Z"}, {"key"})) ==
        Lines{"paid-orders o1", "unpaid-orders o2"});
}

TEST_CASE("The priced_orders example uses the price of each order's time") {
  const Lines command = replay_of("priced_orders", {"orders", "prices"});
  const Lines fields{"value.id", "value.total_cents"};
  const Lines all{"priced-orders o1 800", "priced-orders o2 1200", "priced-orders o3 450", "priced-orders o4 "};
  CHECK(sorted(replayed(command, fields)) == all);
  CHECK(sorted(replayed(command + Lines{"--max-delay", "unlimited"}, fields)) == all);
  CHECK(replayed(command + Lines{"--from", "2026-04-10T09:05:00Z", "--to", "2026-04-10T09:15:00Z"}, fields) ==
        Lines{all[1]});
}

TEST_CASE("With an unlimited max_delay, a row that a table's file has last still counts at its own time") {
  const millrace::detail::TemporaryDirectory directory;
  write_file(directory.path() / "prices.csv", "product,since,cents\na,1,1\na,10,2\nb,1,3\n");
  write_file(directory.path() / "orders.csv", "id,at,product,quantity\no,5,b,1\n");
  CHECK(replayed({"priced_orders", "replay", "--max-delay", "unlimited", "--input",
                  "prices=" + (directory.path() / "prices.csv").string(), "--input",
                  "orders=" + (directory.path() / "orders.csv").string()},
                 {"value.total_cents"}) == Lines{"priced-orders 3"});
}

TEST_CASE("The moving_average example gives a mean for each minute") {
  Lines means = replayed(replay_of("moving_average", {"readings"}), {"value.value.mean"});
  for (std::string& mean : means) mean = std::to_string(std::stod(mean.substr(mean.find(' ')))).substr(0, 4);
  CHECK(means == Lines{"20.0", "20.0", "20.5", "20.5", "20.5", "23.0", "23.0", "25.0", "25.0", "25.0"});
}

TEST_CASE("The retail_analytics example ranks, and totals each customer's last 30 days") {
  const auto of_topic = [](const std::string& topic, const Lines& fields) {
    return replayed(replay_of("retail_analytics", {"sales"}), fields, topic);
  };
  CHECK(of_topic("best-products", {"value.value"}).front() == R"([{"key":"tea","value":4},{"key":"mug","value":3}])");
  CHECK(of_topic("best-customers", {"value"}).back() == R"([{"key":"c1","value":6800},{"key":"c2","value":1200}])");
  CHECK(of_topic("thirty-day-totals", {"key", "value.value"}) ==
        Lines{"c1 2800", "c1 2800", "c2 2400", "c2 1200", "c1 6000", "c1 4000"});
  const Lines days = of_topic("day-so-far", {"value.end", "value.value"});
  REQUIRE(days.size() == 4);
  CHECK(days[0] == R"(2026-03-02T18:00:00.000Z {"cents":5200,"customers":2,"returns":0,"median_cents":1600})");
  CHECK(days[1] == R"(2026-03-03T00:00:00.000Z {"cents":4000,"customers":2,"returns":1,"median_cents":1200})");
}

TEST_CASE("The login_alerts example finds a guessed password, a journey and the silent gateways") {
  const Lines command = replay_of("login_alerts", {"logins"});
  CHECK(sorted(replayed(command, {"key"})) ==
        Lines{"guessed-passwords u1", "impossible-journeys u1", "silent-gateways east", "silent-gateways west"});
  CHECK(replayed(command, {"value.start", "value.end"}, "guessed-passwords") ==
        Lines{"2026-04-10T09:01:10.000Z 2026-04-10T09:01:40.000Z"});
  CHECK(replayed(command, {"value"}, "impossible-journeys") == Lines{"DE to BR"});
}

TEST_CASE("The word_count example ends with each word's count") {
  std::map<std::string, std::string> last;
  for (const std::string& line :
       replayed({"word_count", "replay", "--input", "lines=jsonl:" + example_file("lines.txt")}, {"key", "value"})) {
    last[line.substr(12, line.rfind(' ') - 12)] = line.substr(line.rfind(' ') + 1);
  }
  CHECK(last == std::map<std::string, std::string>{
                    {"the", "4"}, {"mill", "2"}, {"race", "2"}, {"turns", "1"}, {"runs", "1"}, {"feeds", "1"}});
}

TEST_CASE("window_stats has sliding windows and days, and a range of them is a slice of all") {
  const auto counts = [](const std::string& window, const Lines& range) {
    return replayed(Lines{"window_stats", "replay", "--input", "events=" + example_file("readings.csv"), "--time-field",
                          "at", "--window", window} +
                        range,
                    {"value.start", "value.value.count"});
  };
  const Lines all = counts("sliding:3m", {});
  CHECK(all == Lines{"stats 2026-04-10T08:57:30.000Z 1", "stats 2026-04-10T08:59:30.000Z 2",
                     "stats 2026-04-10T09:00:30.001Z 1", "stats 2026-04-10T09:02:30.000Z 2",
                     "stats 2026-04-10T09:02:30.001Z 1"});
  CHECK(counts("sliding:3m", {"--from", "2026-04-10T09:00:30.001Z", "--to", "2026-04-10T09:05:30.001Z"}) ==
        Lines{all.at(2), all.at(3)});

  CHECK(counts("weeks:Europe/Berlin", {}) == Lines{"stats 2026-04-05T22:00:00.000Z 3"});
  CHECK(counts("months:Europe/Berlin", {}) == Lines{"stats 2026-03-31T22:00:00.000Z 3"});
  const Lines so_far = counts("cumulating:4m/2m", {});
  CHECK(so_far == Lines{"stats 2026-04-10T09:00:00.000Z 1", "stats 2026-04-10T09:00:00.000Z 2",
                        "stats 2026-04-10T09:04:00.000Z 1", "stats 2026-04-10T09:04:00.000Z 1"});
  CHECK(counts("cumulating:4m/2m", {"--from", "2026-04-10T09:00:10Z", "--to", "2026-04-10T09:06:00Z"}) ==
        Lines{so_far.at(2)});

  const Lines day{"stats 2026-04-09T22:00:00.000Z 3"};
  CHECK(counts("days:Europe/Berlin", {}) == day);
  CHECK(counts("days:Europe/Berlin", {"--from", "2026-04-09T22:00:00Z", "--to", "2026-04-10T22:00:00Z"}) == day);
  CHECK(counts("days:Europe/Berlin", {"--from", "2026-04-10", "--to", "2026-04-12"}).empty());
}
