#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/core/temporary_directory.hpp>

#include "app/commands/stats.hpp"

using Catch::Matchers::ContainsSubstring;

namespace {

const Lines hourly{"window_stats", "replay", "--window", "tumbling:1h", "--input", "events=-", "--output", "stats=-"};
const std::string sales = R"({"at":1}
{"at":2,"shop":"a","price":3,"id":"x"}
)";

}  // namespace

TEST_CASE("A replay of window_stats gives no result for a field that no record has") {
  const std::string flag = GENERATE("--key-field", "--value-field", "--id-field");
  const Lines command = hourly + Lines{"--time-field", "at", flag, "shp"};
  const Outcome refused = run(command, sales);
  CHECK(refused.status == 1);
  CHECK(refused.out.empty());
  CHECK_THAT(refused.err, ContainsSubstring("'shp'") && ContainsSubstring("--optional-fields"));

  const Outcome allowed = run(command + Lines{"--optional-fields"}, sales);
  CHECK(allowed.status == 0);
  CHECK_THAT(allowed.out, ContainsSubstring(R"("count":2)"));
}

TEST_CASE("A replay of window_stats takes a field that only a later record has") {
  const Outcome outcome = run(hourly + Lines{"--time-field", "at", "--key-field", "shop"}, sales);
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, ContainsSubstring(R"("key":null)") && ContainsSubstring(R"("key":"a")"));
}

TEST_CASE("window_stats fails if every record was skipped for lack of the time field") {
  const Outcome outcome = run(hourly + Lines{"--time-field", "when", "--on-bad-record", "skip"}, sales);
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, ContainsSubstring("no record had the field 'when'"));
}

TEST_CASE("window_stats finds its fields within Kafka Connect's wrapper") {
  const Outcome outcome = run(hourly + Lines{"--time-field", "at", "--key-field", "shop"},
                              R"({"schema":{"type":"struct"},"payload":{"at":2,"shop":"a"}})");
  CHECK_THAT(outcome.out, ContainsSubstring(R"("key":"a")"));
}

TEST_CASE("A replay with --to names a line whose date has made the others late") {
  const Outcome outcome = run(hourly + Lines{"--time-field", "at", "--max-delay", "5s", "--to", "2026-04-11"},
                              R"({"at":"2026-04-10T09:00:00Z"}
{"at":"2062-04-10T09:00:00Z"}
{"at":"2026-04-10T09:10:00Z"}
{"at":"2026-04-10T10:10:00Z"}
)");
  CHECK_THAT(outcome.err, ContainsSubstring("line 2 is dated 2062"));
}

TEST_CASE("A window_stats worker stops at a field that no record has, at every start, and so does a replay") {
  Stats stats;
  stats.put("a", 1);
  stats.put("a", 50);
  const Lines flags{"--value-field", "v", "--on-bad-record", GENERATE("skip", "dead-letter")};
  for (const Lines& command :
       {stats.worker(), stats.worker(), stats.command("replay") + Lines{"--window", "tumbling:1s"}}) {
    const Outcome refused = run(command + flags);
    CHECK(refused.status == 1);
    CHECK_THAT(refused.err, ContainsSubstring("the field 'v'"));
  }
  CHECK(stats.counts().empty());
}
