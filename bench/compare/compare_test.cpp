#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "check.hpp"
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

  CHECK(model.results(1min).size() == 2);
  const auto results = model.results(5min);
  CHECK(results.size() == 6);
  CHECK(results.at("a@1970-01-01T00:06:00.000Z") ==
        R"({"key":"a","start":"1970-01-01T00:06:00.000Z","end":"1970-01-01T00:11:00.000Z","final":true,)"
        R"("value":{"count":2,"total_cents":7}})");
  CHECK_THAT(results.at("a@1970-01-01T00:05:00.000Z"), ContainsSubstring(R"("count":1,"total_cents":3)"));
}

TEST_CASE("The check accepts the model's results and nothing else") {
  Check check(Results{{"a", "1"}, {"b", "2"}});
  check.take("a", "1");

  SECTION("all of them") {
    check.take("b", "2");
    CHECK_NOTHROW(check.require_complete());
  }
  SECTION("one lost") { CHECK_THROWS_WITH(check.require_complete(), "1 of 2 results never came, such as b"); }
  SECTION("one doubled") { CHECK_THROWS_WITH(check.take("a", "1"), ContainsSubstring("a came twice")); }
  SECTION("one wrong") { CHECK_THROWS_WITH(check.take("b", "3"), ContainsSubstring("is 3, but should be 2")); }
  SECTION("one made up") { CHECK_THROWS_WITH(check.take("c", "1"), ContainsSubstring("c is not in the model")); }
}

TEST_CASE("A target is judged by the median of the runs' ratios, and left out if a side was not measured") {
  Measurements measured;
  measured.by_job_and_engine[keyed][millrace] = {{100, 30}, {100, 30}, {200, 30}};
  measured.by_job_and_engine[keyed][kafka_streams] = {{400, 100}, {500, 100}, {1800, 100}};
  const auto text = report(measured);

  CHECK_THAT(text, Matches(R"([^]*CPU, Kafka Streams / millrace[ |]+5.00 \(4.00 to 9.00\).*held[^]*)"));
  CHECK_THAT(text, Matches(R"([^]*memory, millrace / Kafka Streams[ |]+0.30 .*missed[^]*)"));
  CHECK_THAT(text, !ContainsSubstring("bare loop"));
}

}  // namespace compare
