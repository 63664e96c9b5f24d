#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "check.hpp"
#include "jobs.hpp"
#include "model.hpp"
#include "report.hpp"

namespace compare {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::Matches;
using namespace std::chrono_literals;

TEST_CASE("The model puts an order in every window that holds it, and a closing order in none") {
  Model model;
  model.add("a", Time(10min - 1ms), 3);
  model.add("a", Time(10min), 4);
  model.add_closing("a", Time(2h), 1);

  CHECK(model.results(1min).all().size() == 2);
  const auto results = model.results(5min);
  CHECK(results.all().size() == 6);
  CHECK_THAT(results.example(Results::hash("a@1970-01-01T00:06:00.000Z")),
             ContainsSubstring(
                 R"({"key":"a","start":"1970-01-01T00:06:00.000Z","end":"1970-01-01T00:11:00.000Z","final":true,)"
                 R"("value":{"count":2,"total_cents":7}})"));
  CHECK_THAT(results.example(Results::hash("a@1970-01-01T00:05:00.000Z")),
             ContainsSubstring(R"("count":1,"total_cents":3)"));
}

TEST_CASE("The check accepts the model's results and nothing else") {
  Results results;
  results.add("a", "1");
  results.add("b", "2");
  Check check(results, Check::Kind::every_record);
  check.take("a", "1");

  SECTION("all of them") {
    check.take("b", "2");
    CHECK_NOTHROW(check.require_complete());
  }
  SECTION("one lost") { CHECK_THROWS_WITH(check.require_complete(), "1 of 2 results never came; the model has b = 2"); }
  SECTION("one doubled") { CHECK_THROWS_WITH(check.take("a", "1"), ContainsSubstring("a = 1 came too often")); }
  SECTION("one wrong") { CHECK_THROWS_WITH(check.take("b", "3"), ContainsSubstring("the model has b = 2")); }
  SECTION("one made up") { CHECK_THROWS_WITH(check.take("c", "1"), ContainsSubstring("c = 1 is not in the model")); }
}

TEST_CASE("The check of updates accepts only the model's last rows") {
  Results results;
  results.add("a", "2");
  Check check(results, Check::Kind::last_of_each_key);
  const auto after = [&](std::string_view key, std::optional<std::string_view> value) {
    check.take(key, value);
    return check.complete();
  };

  CHECK_FALSE(after("a", "1"));
  CHECK(after("a", "2"));
  CHECK_FALSE(after("b", "1"));
  CHECK(after("b", std::nullopt));
  CHECK_FALSE(after("a", "3"));
  CHECK_THROWS_WITH(check.require_complete(), ContainsSubstring("the model has a = 2"));
}

TEST_CASE("A target is judged by the median of the runs' ratios, and left out if a side was not measured") {
  Measurements measured;
  measured.by_job_and_engine[{"keyed", millrace}] = {{100, 30}, {100, 30}, {200, 30}};
  measured.by_job_and_engine[{"keyed", kafka_streams}] = {{400, 100}, {1300, 100}, {2800, 100}};
  const auto text = report(measured, {.commit_interval = std::chrono::seconds(1)});

  CHECK_THAT(text, Matches(R"([^]*CPU, Kafka Streams / millrace[ |]+13.00 \(4.00 to 14.00\).*held[^]*)"));
  CHECK_THAT(report(measured, {.commit_interval = std::chrono::milliseconds(100)}),
             Matches(R"([^]*CPU, Kafka Streams / millrace.*at least 15 .*missed[^]*)"));
  CHECK_THAT(text, Matches(R"([^]*memory, millrace / Kafka Streams[ |]+0.30 .*missed[^]*)"));
  CHECK_THAT(text, !ContainsSubstring("bare loop") && !ContainsSubstring("Nexmark"));
  CHECK_THAT(to_json(measured), ContainsSubstring(R"("engine":"millrace","cpu_ns_per_event":[100.0,100.0,200.0])"));
  CHECK_THAT(chart(measured), ContainsSubstring(R"(width="36.9")") && ContainsSubstring(">769 Kafka Streams<"));

  measured.by_job_and_engine.erase({"keyed", kafka_streams});
  CHECK_THAT(chart(measured), ContainsSubstring(">10000 millrace<"));
}

TEST_CASE("Nexmark's mean is geometric, and takes Flink's better back end for each query") {
  Measurements measured;
  for (const char* query : {"q1", "q3", "q4", "q5", "q7", "q8", "q11"}) {
    CHECK(measured.nexmark_lead(flink).empty());
    measured.by_job_and_engine[{query, millrace}] = {{100}};
    measured.by_job_and_engine[{query, flink}] = {{100}};
    measured.by_job_and_engine[{query, flink_rocksdb}] = {{12'800}};
  }
  measured.by_job_and_engine[{"q5", flink}] = {{50'000}};
  CHECK(median_and_range(measured.nexmark_lead(flink), 3) == "2.000");
}

}  // namespace compare
