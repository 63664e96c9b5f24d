// The programs on files, as a user runs them.
#include <csignal>
#include <fstream>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>
#include <sys/stat.h>

#include <millrace/codec/json/json_value.hpp>

#include "support/process.hpp"

using Catch::Matchers::ContainsSubstring;
using millrace::Json;
using millrace::detail::TemporaryDirectory;

namespace {

std::string order(const std::string& time, const std::string& currency, const std::string& cents,
                  const std::string& type = "OrderPlaced") {
  return fmt::format(R"({{"id":"e","type":"{}","version":1,"occurred_at":"2026-04-10T{}Z","aggregate_id":"o",)"
                     R"("data":{{"customer_id":"c","total_cents":{},"currency":"{}"}}}})"
                     "\n",
                     type, time, cents, currency);
}

const Lines stats{"window_stats", "replay", "--time-field", "at", "--window", "tumbling:1h"};
const Lines stats_of_csv = stats + Lines{"--input", "events=csv:-", "--output", "stats=-"};

// Returns each result's key and value.
Lines brief(const std::string& results) {
  Lines lines;
  for (const std::string& line : split_lines(results)) {
    const Json result = Json::parse(line);
    lines.push_back(result["key"].dump() + " " + result["value"].dump());
  }
  return lines;
}

}  // namespace

TEST_CASE("orders_per_minute prints each minute's totals and the late orders, and sums up") {
  const Outcome outcome = run({"orders_per_minute", "replay", "--input", "orders=-"},
                              order("14:23:11", "BRL", "15000") + order("14:23:12", "BRL", "1", "OrderCancelled") +
                                  order("14:24:34.999", "EUR", "7") + order("14:23:59", "BRL", "500") +
                                  order("14:24:40", "EUR", "3") + order("14:23:30", "BRL", "9"));
  REQUIRE(outcome.status == 0);
  const Lines lines = sorted(split_lines(outcome.out));
  REQUIRE(lines.size() == 3);
  CHECK(Json::parse(lines[0])["value.origin"].dump() == R"({"topic":"orders","partition":0,"offset":5})");
  CHECK(lines[1] ==
        R"({"topic":"orders-per-minute","key":"BRL@2026-04-10T14:23:00.000Z","time":"2026-04-10T14:23:59.999Z",)"
        R"("value":{"key":"BRL","start":"2026-04-10T14:23:00.000Z","end":"2026-04-10T14:24:00.000Z",)"
        R"("final":true,"value":{"count":2,"total_cents":15500}}})");
  CHECK(Json::parse(lines[2])["value.value"].dump() == R"({"count":2,"total_cents":10})");
  CHECK_THAT(outcome.err,
             ContainsSubstring("read 6, written 3, late 1, bad 0") && ContainsSubstring("--max-delay 10001ms"));
}

TEST_CASE("A late order comes out with all that the order had") {
  const std::string whole =
      R"({"id":"evt-1","type":"OrderPlaced","version":1,"occurred_at":"2026-04-10T14:23:11.000Z","aggregate_id":"order-42",)"
      R"("data":{"customer_id":"cust-123","items":[{"product_id":"prod-1","price_cents":15000,"quantity":1}],)"
      R"("total_cents":15000,"currency":"BRL"},"metadata":)"
      R"({"correlation_id":"a","causation_id":"b","user_id":"c","source":"d"}})";
  const Outcome outcome = run({"orders_per_minute", "replay", "--input", "orders=-", "--output", "orders-late=-",
                               "--output", "orders-per-minute=jsonl:/dev/null"},
                              order("15:00:00", "EUR", "1") + whole);
  CHECK(Json::parse(outcome.out)["value"].dump() == whole);
}

TEST_CASE("A bad record stops a replay with its place and cause, and leaves no output file") {
  const TemporaryDirectory directory;
  const std::string input = directory.path() / "orders.jsonl";
  const std::string output = directory.path() / "out.jsonl";
  write_file(input, order("14:23:11", "BRL", "1") + "\n" + order("15:00:00", "BRL", "\"lots\"") +
                        order("14:23:12", "BRL", "2"));
  const Lines command{"orders_per_minute", "replay",   "--input",
                      "orders=" + input,   "--output", "orders-per-minute=" + output};

  const Outcome stopped = run(command);
  CHECK(stopped.status == 1);
  CHECK_THAT(stopped.err, ContainsSubstring(input + ", line 3") && ContainsSubstring("data.total_cents"));
  CHECK(std::distance(std::filesystem::directory_iterator(directory.path()), {}) == 1);

  const Outcome skipped = run(command + Lines{"--on-bad-record", "skip"});
  CHECK(skipped.status == 0);
  CHECK_THAT(skipped.err, ContainsSubstring("read 3, written 1, late 0, bad 1") && ContainsSubstring("line 3"));
  CHECK(brief(read_file(output)) == Lines{R"("BRL" {"count":2,"total_cents":3})"});
}

TEST_CASE("A total that overflows is an error") {
  const Outcome outcome = run({"orders_per_minute", "replay", "--input", "orders=-"},
                              order("14:23:11", "BRL", "9223372036854775807") + order("14:23:12", "BRL", "1"));
  CHECK(outcome.status == 1);
  CHECK(outcome.out.empty());
  CHECK_THAT(outcome.err, ContainsSubstring("overflows") && ContainsSubstring("BRL"));
}

TEST_CASE("An interrupted replay leaves no output file") {
  const TemporaryDirectory directory;
  const std::string pipe = directory.path() / "pipe.jsonl";
  REQUIRE(::mkfifo(pipe.c_str(), 0600) == 0);
  Process replay({"orders_per_minute", "replay", "--on-bad-record", "skip", "--input", "orders=" + pipe, "--output",
                  "orders-per-minute=" + std::string(directory.path() / "out.csv")});
  std::ofstream writer(pipe);
  writer << order("14:23:11", "BRL", "1") << order("15:00:00", "BRL", "1") << "{}\n" << std::flush;
  REQUIRE(replay.says("skipped bad record"));
  CHECK(replay.stop(SIGINT) == 130);
  CHECK(std::distance(std::filesystem::directory_iterator(directory.path()), {}) == 1);
}

TEST_CASE("The generator's orders follow from their seed, and its late share is late") {
  const Lines generate{"order_generator", "--count", "5000", "--rate", "20", "--late-share", "0.1"};
  const std::string orders = run(generate).out;
  CHECK(run(generate).out == orders);
  CHECK(run(generate + Lines{"--seed", "2"}).out != orders);

  std::int64_t counted = 0;
  std::int64_t late = 0;
  for (const std::string& line : split_lines(run({"orders_per_minute", "replay", "--input", "orders=-"}, orders).out)) {
    const Json record = Json::parse(line);
    record["topic"].text() == "orders-late" ? ++late : counted += record["value.value.count"].as_integer();
  }
  CHECK(counted + late == 5000);
  CHECK(late > 400);
  CHECK(late < 600);
}

TEST_CASE("window_stats counts empty values without summing them, and has a null key for empty ones") {
  const std::string csv =
      "AT,Shop,Price\n2026-01-01 10:00:00,a,2.55\n2026-01-01 10:01:00,a,3.39\n2026-01-01 10:02:00,a,\n"
      "2026-01-01 10:03:00,,4\n2026-01-01 10:04:00,17850.0,\n";
  CHECK(brief(run(stats_of_csv + Lines{"--key-field", "shop", "--value-field", "price"}, csv).out) ==
        Lines{R"(null {"count":1,"sum":4,"min":4,"max":4})",
              R"("17850.0" {"count":1,"sum":null,"min":null,"max":null})",
              R"("a" {"count":3,"sum":5.94,"min":2.55,"max":3.39})"});
  CHECK(brief(run(stats_of_csv, csv).out) == Lines{R"(null {"count":5})"});
}

TEST_CASE("window_stats follows dotted paths, and sends late rows out whole") {
  const Outcome outcome =
      run({"window_stats", "--time-field", "t.ms", "--key-field", "who.id", "--window", "session:10ms", "--max-delay",
           "0s", "--sink", "visits", "replay", "--input", "events=-"},
          R"({"t":{"ms":50},"who":{"id":7}})"
          "\n"
          R"({"t":{"ms":1},"extra":[1.50,"x"]})");
  const Lines lines = split_lines(outcome.out);
  REQUIRE(lines.size() == 2);
  CHECK(Json::parse(lines[0])["topic"].text() == "visits-late");
  CHECK(Json::parse(lines[0])["value.value"].dump() == R"({"t":{"ms":1},"extra":[1.50,"x"]})");
  CHECK(Json::parse(lines[1])["value.key"].dump() == "\"7\"");
}

TEST_CASE("window_stats says what to pass for times and values that it cannot read") {
  const std::string csv = "at,price\n10/04/2026 14:23,1\n";
  CHECK_THAT(run(stats_of_csv, csv).err,
             ContainsSubstring("line 2") && ContainsSubstring("'at'") && ContainsSubstring("--time-format"));
  const Outcome zoned =
      run(stats_of_csv + Lines{"--time-format", "%d/%m/%Y %H:%M", "--time-zone", "America/Sao_Paulo"}, csv);
  CHECK(Json::parse(zoned.out)["start"].text() == "2026-04-10T17:00:00.000Z");
  CHECK_THAT(run(stats_of_csv, "at\n1775830991\n").err, ContainsSubstring("epoch-seconds"));
  CHECK_THAT(run(stats_of_csv + Lines{"--value-field", "price"}, "at,price\n1,free\n").err,
             ContainsSubstring("'price'"));
}

TEST_CASE("Several files of one topic are its partitions, and a key may be in any of them") {
  const TemporaryDirectory directory;
  Lines command{"yardstick", "replay", "--output", "totals=-"};
  for (const std::string time : {"14:23:50", "14:23:01"}) {
    write_file(directory.path() / (time + ".jsonl"), order(time, "BRL", "5"));
    command = command + Lines{"--input", "orders=" + std::string(directory.path() / (time + ".jsonl"))};
  }
  CHECK(brief(run(command).out) == Lines{R"("c" {"count":2,"total_cents":10})"});
}

TEST_CASE("Settings come from flags, else a file, else variables") {
  const TemporaryDirectory directory;
  const std::string config = directory.path() / "app.conf";
  write_file(config, "# A comment\nmax-delay = 7s\nbrokers = \"127.0.0.1:1\"\n");
  const Lines describe{"orders_per_minute", "describe"};
  const Lines variables{"MILLRACE_MAX_DELAY=9s", "MILLRACE_APP_ID=shop"};
  CHECK_THAT(run(describe, "", variables).out,
             ContainsSubstring("max_delay 9s") && ContainsSubstring("shop-orders-changelog"));
  CHECK_THAT(run(describe + Lines{"--config", config}, "", variables).out, ContainsSubstring("max_delay 7s"));
  CHECK_THAT(run(describe + Lines{"--config", config, "--max-delay=2s"}, "", variables).out,
             ContainsSubstring("max_delay 2s"));
  write_file(config, "max-dely = 7s\n");
  CHECK_THAT(run(describe + Lines{"--config", config}).err,
             ContainsSubstring(config + " has the unknown setting max-dely"));
}

TEST_CASE("A wrong command line exits with 2 and says what to do") {
  const auto refusal = [](const Lines& words) {
    const Outcome outcome = run(Lines{"orders_per_minute"} + words);
    CHECK(outcome.status == 2);
    return outcome.err;
  };
  CHECK_THAT(refusal({}), ContainsSubstring("replay"));
  CHECK_THAT(refusal({"relpay"}), ContainsSubstring("'relpay' is not a command"));
  CHECK_THAT(refusal({"replay", "--input", "orders=jsonl:-", "--input", "orders=jsonl:-"}), ContainsSubstring("twice"));
  CHECK_THAT(refusal({"run"}), ContainsSubstring("--brokers"));
  CHECK_THAT(refusal({"replay"}), ContainsSubstring("--input orders=FILE"));
  CHECK_THAT(refusal({"replay", "--input", "order=-"}), ContainsSubstring("this program reads: orders"));
  CHECK_THAT(refusal({"run", "--input", "orders=-"}), ContainsSubstring("does not apply to 'run'"));
  CHECK_THAT(refusal({"replay", "--max-delay", "5"}), ContainsSubstring("--max-delay: '5' is not a duration"));
  CHECK_THAT(refusal({"describe", "--topic-config", "cleanup.policy=delete"}), ContainsSubstring("would lose data"));
  CHECK_THAT(refusal({"replay", "--brokers", "127.0.0.1:1", "-X", "security.protocol=hunter2"}),
             ContainsSubstring("security.protocol") && !ContainsSubstring("hunter2"));
  CHECK_THAT(run({"window_stats", "replay", "--help"}).out,
             ContainsSubstring("--time-field") && !ContainsSubstring("--state-dir"));
}

TEST_CASE("describe prints the stores, the topics to create, and diagrams") {
  CHECK_THAT(run({"orders_per_minute", "describe", "--partitions", "6", "--replication", "3"}).out,
             ContainsSubstring("tumbling 1m, final results, retained for 1d") &&
                 ContainsSubstring(
                     "orders_per_minute-orders-per-minute-repartition\n    partitions: 6\n    replication: 3\n") &&
                 ContainsSubstring("cleanup.policy=compact"));
  CHECK_THAT(run({"orders_per_minute", "describe", "--format", "mermaid"}).out,
             ContainsSubstring("n1[\"filter\"]") && ContainsSubstring("n0 --> n1"));
  CHECK_THAT(run({"orders_per_minute", "describe", "--format", "dot"}).out,
             ContainsSubstring("digraph") && ContainsSubstring("n4 -> n5;"));
}

TEST_CASE("window_stats does not pass over a mistyped field in silence") {
  const Lines of_json = stats + Lines{"--input", "events=-", "--output", "stats=-", "--value-field"};
  const std::string event = R"({"at":1,"data":{"items":[{"price":3}]}})";
  CHECK_THAT(run(of_json + Lines{"price"}, event).err, ContainsSubstring("no record so far has the field 'price'"));
  const Outcome found = run(of_json + Lines{"data.items[0].price"}, event);
  CHECK(brief(found.out) == Lines{R"(null {"count":1,"sum":3,"min":3,"max":3})"});
  CHECK_THAT(found.err, !ContainsSubstring("warning"));

  const Outcome no_column =
      run(stats_of_csv + Lines{"--key-field", "usr", "--on-bad-record", "skip"}, "at,user\n1,a\n");
  CHECK(no_column.status == 1);
  CHECK_THAT(no_column.err, ContainsSubstring("'usr'") && ContainsSubstring("\"user\"") && !ContainsSubstring("skip"));
}

TEST_CASE("Times that could be misread are refused, with a format that fits them") {
  const auto said = [](const std::string& cell, const Lines& flags = {}) {
    return run(stats_of_csv + flags, "at\n" + cell).err;
  };
  CHECK_THAT(said("13/04/2026 09:00:00"),
             ContainsSubstring("--time-format '%d/%m/%Y %H:%M:%S'") && !ContainsSubstring("%m/%d"));
  CHECK_THAT(said("10/04/26 9:00 PM"), ContainsSubstring("'%d/%m/%y %I:%M %p' or '%m/%d/%y %I:%M %p'"));
  CHECK_THAT(said("20260410090000"), ContainsSubstring("bad record") && ContainsSubstring("'%Y%m%d%H%M%S'"));
  CHECK_THAT(said("20260410"), ContainsSubstring("bad record") && ContainsSubstring("'%Y%m%d'"));
  CHECK_THAT(said("46122.375"), ContainsSubstring("bad record") && ContainsSubstring("spreadsheet"));
  CHECK_THAT(said("1775830991000"), !ContainsSubstring("bad record"));
  CHECK_THAT(said("10/04/26 09:00", {"--time-format", "%d/%m/%Y %H:%M"}),
             ContainsSubstring("bad record") && ContainsSubstring("%y"));
  CHECK_THAT(said("04/10/2026 09:00 PM", {"--time-format", "%m/%d/%Y %H:%M %p"}), ContainsSubstring("%I"));
}

TEST_CASE("A range selects whole windows from a file, and a wrong range or backfill is refused") {
  const std::string rows =
      "at\n2026-04-10T09:59:00Z\n2026-04-10T10:40:00Z\n2026-04-10T11:00:00Z\n2026-04-10T12:10:00Z\n";
  const Outcome part = run(stats_of_csv + Lines{"--from", "2026-04-10T10:30", "--to", "2026-04-10T12:30"}, rows);
  REQUIRE(split_lines(part.out).size() == 1);
  CHECK(Json::parse(part.out)["start"].text() == "2026-04-10T11:00:00.000Z");

  const Outcome backward = run(stats_of_csv + Lines{"--from", "1d", "--to", "2d"}, rows);
  CHECK(backward.status == 2);
  CHECK_THAT(backward.err, ContainsSubstring("must be before --to"));
  CHECK_THAT(run(stats_of_csv + Lines{"--output", "stats-late=kafka:late"}).err, ContainsSubstring("needs --brokers"));
  CHECK_THAT(run(stats_of_csv + Lines{"--output", "stats-late=kafka:"}).err, ContainsSubstring("names no topic"));
  CHECK_THAT(run(stats_of_csv + Lines{"--output", "stats=kafka:again"}).err, ContainsSubstring("two outputs"));
}
