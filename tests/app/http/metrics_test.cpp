#include <regex>
#include <set>

#include <catch2/generators/catch_generators.hpp>

#include <millrace/engine/metrics/exposition.hpp>
#include <millrace/engine/metrics/result_log.hpp>

#include "app/http/fixture.hpp"

namespace {

std::set<std::string> all_matches(const std::string& text, const char* pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), std::sregex_token_iterator()};
}

void require_promtool(const Lines& arguments, const std::string& input = "") {
  const Outcome outcome = run(Lines{installed("MILLRACE_TEST_PROMTOOL")} + arguments, input);
  INFO(outcome.out << outcome.err);
  REQUIRE(outcome.status == 0);
}

}  // namespace

TEST_CASE("The metrics tell what has happened, pass promtool, and are those that the manual and the alerts name") {
  Shop shop;
  shop.sell("ann", "5", 10s, 0);
  shop.sell("\"}\\\n\xff<b>", "50", 130s, 0);
  shop.sell("ann", "7", 20s, 0);
  shop.sell("ann", "seven", 20s, 0);
  const std::string address = shop.start().http_address();
  const std::string input = "{topic=\"" + shop.prefix + "sales\",partition=\"0\"}";
  std::string text;
  REQUIRE(eventually([&] {
    text = fetch(address, "/metrics").body;
    return text.find("\nmillrace_records_in_total 4\n") != std::string::npos &&
           text.find("\nmillrace_lag_offsets" + input + " 0\n") != std::string::npos;
  }));
  require_promtool({"check", "metrics"}, text);
  for (const std::string& line :
       Lines{"millrace_records_out_total 4", "millrace_late_records_total 1", "millrace_bad_records_total 1",
             "millrace_ready 1", "millrace_tasks{state=\"running\"} 8",
             "millrace_watermark_timestamp_seconds" + input + " 1775829729",
             "millrace_record_delay_seconds_bucket{topic=\"" + shop.prefix + "sales\",le=\"65.536\"} 2",
             "millrace_record_delay_seconds_sum{topic=\"" + shop.prefix + "sales\"} 110",
             "millrace_edge_records_total{from=\"0 stream " + shop.prefix + "sales\",to=\"1 filter\"} 3",
             "shop_sales_total{customer=\"ann\"} 2",
             std::string(R"(shop_sales_total{customer="\"}\\\n)") + "\uFFFD<b>\"} 1",
             "shop_sale_cents_bucket{le=\"10\"} 2", "shop_sale_cents_sum 62"}) {
    CHECK_THAT(text, ContainsSubstring("\n" + line + "\n"));
  }
  const std::set<std::string> above_zero = all_matches(text, R"(\nmillrace_(\w+)\S* [1-9])");
  for (const char* name : {"rebalances_total", "commit_duration_seconds_count", "cache_hits_total", "cache_bytes",
                           "watermark_age_seconds"})
    CHECK(above_zero.contains(name));

  const std::set<std::string> served = all_matches(text, R"(# TYPE millrace_(\w+))");
  const std::string manual = read_file(source_file("docs/monitoring.md"));
  const std::size_t table = manual.find("| Metric");
  CHECK(served == all_matches(manual.substr(table, manual.find("\n\n", table) + 1 - table),
                              R"(`(\w+)`(?=[^|\n]*\|[^|\n]*\|[^|\n]*\|\n))"));
  CHECK(std::ranges::includes(
      served, all_matches(read_file(source_file("docs/alerts.yml")), R"(millrace_(\w+?)(_bucket)?\b)")));
}

TEST_CASE("The alert rules pass promtool, and each fires when it should") {
  require_promtool({"check", "rules", source_file("docs/alerts.yml")});
  require_promtool({"test", "rules", source_file("tests/app/http/alerts_test.yml")});
  CHECK(all_matches(read_file(source_file("docs/alerts.yml")), R"(alert: (\w+))") ==
        all_matches(read_file(source_file("tests/app/http/alerts_test.yml")), R"(ALERTS\{alertname="(\w+))"));
}

TEST_CASE("A program's own metrics are refused when they are declared wrongly, and are bounded") {
  const mr::Metrics metrics;
  const auto depth = metrics.gauge("depth", "Two\nlines", {"queue"});
  CHECK_THROWS_AS(metrics.counter("depth", ""), mr::SetupError);
  CHECK_THROWS_AS(metrics.counter("millrace_own", ""), mr::SetupError);
  CHECK_THROWS_AS(metrics.counter("two words", ""), mr::SetupError);
  CHECK_THROWS_AS(metrics.counter("own", "", {"a", "a"}), mr::SetupError);
  CHECK_THROWS_AS(metrics.histogram("own", "", {1}, {"le"}), mr::SetupError);
  CHECK_THROWS_AS(metrics.histogram("own", "", {2, 1}), mr::SetupError);
  CHECK_THROWS_AS(depth.set(1), mr::Error);
  for (int queue = 0; queue < 5000; ++queue) depth.set(queue, {std::to_string(queue)});
  mr::detail::Exposition exposition;
  metrics.expose(exposition);
  CHECK(split_lines(exposition.text()).size() == 2 + 1001);
  CHECK_THAT(exposition.text(), ContainsSubstring("depth{queue=\"other\"} 4999\n"));
}

TEST_CASE("Each duration falls into the bucket whose bounds hold it") {
  using mr::detail::Distribution;
  for (std::size_t bucket = 1; bucket < Distribution::buckets; ++bucket) {
    Distribution distribution = Distribution::empty();
    distribution.add(mr::Duration(Distribution::bound(bucket - 1) + 1));
    distribution.add(mr::Duration(Distribution::bound(bucket)));
    REQUIRE(distribution.counts[bucket] == 2);
  }
}

TEST_CASE("A live worker's result log shows only committed results, and each of them once") {
  const int aborted = GENERATE(1, 200, 5000);
  mr::detail::ResultLog log(8000);
  log.commit();
  log.add(mr::Time(), "key", "first");
  CHECK(log.report("").rows.empty());
  log.commit();
  for (int count = 0; count < aborted; ++count) log.add(mr::Time(), "key", "aborted");
  CHECK(log.report("").total == 1);
  log.roll_back();
  log.add(mr::Time(), "key", "second");
  log.commit();
  Lines values;
  for (const auto& [time, key, value] : log.report("").rows) values.push_back(value.value());
  CHECK(values == (aborted < 5000 ? Lines{"first", "second"} : Lines{"second"}));
  CHECK(log.report("").total == 2);
}

TEST_CASE("A result log keeps the latest results within its bytes, and counts them all") {
  mr::detail::ResultLog log(8000);
  for (int second = 0; second < 5000; ++second) log.add(mr::Time(second * 1s), "key", std::to_string(second));
  log.add(mr::detail::time_before_all, "", std::nullopt);
  const mr::detail::RecentResults kept = log.report("");
  CHECK(kept.total == 5001);
  REQUIRE((kept.rows.size() > 400 && kept.rows.size() < 800));
  CHECK(kept.rows.back() == mr::detail::RecentResults::Row());
  for (std::size_t back = 1; back < kept.rows.size(); ++back) {
    const auto second = static_cast<std::int64_t>(5000 - back);
    REQUIRE(kept.rows.rbegin()[static_cast<std::ptrdiff_t>(back)] ==
            mr::detail::RecentResults::Row(second * 1000, "key", std::to_string(second)));
  }
  log.add(mr::Time(), "long", std::string(1'000'000, 'x'));
  CHECK(std::get<2>(log.report("").rows.back()) == std::string(mr::detail::ResultLog::longest_text, 'x') + "...");
}
