// The patterns of event-driven services, in whole programs.
#include <algorithm>
#include <csignal>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/core/time.hpp>

#include "app/commands/stats.hpp"
#include "support/web_server.hpp"

using Catch::Matchers::ContainsSubstring;
using millrace::Json;

namespace {

bool holds(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

Lines fields(const Lines& lines, const std::string& path) {
  Lines found;
  for (const std::string& line : lines) found.push_back(Json::parse(line)[path].text());
  return sorted(found);
}

// Runs order_notifications with a mock mail service. Each customer's name says how the service fails for that customer.
struct Shop {
  [[nodiscard]] Lines command(const std::string& verb, const std::string& app = "shop") const {
    const Lines words{"order_notifications",
                      verb,
                      "--brokers",
                      cluster.settings.brokers,
                      "--app-id",
                      cluster.name(app),
                      "--mailer",
                      mailer.address(),
                      "--orders",
                      orders,
                      "--notifications",
                      notifications,
                      "--retry",
                      "50ms",
                      "--on-bad-record",
                      "dead-letter"};
    return verb == "replay" ? words : words + Lines{"--state-dir", state.path()};
  }
  void order(const std::string& customer, std::int32_t partition = 0, const std::string& padding = "") const {
    cluster.produce(
        orders, {{.value = fmt::format(R"({{"id":"evt-{0}","type":"OrderPlaced","occurred_at":1000,"aggregate_id":"o",)"
                                       R"("data":{{"customer_id":"{0}","total_cents":1}},"padding":"{1}"}})",
                                       customer, padding),
                  .partition = partition,
                  .headers = {{"traceparent", "00-trace-" + customer}}}});
  }
  // A worker's start rebalances its group, which now and then undoes a commit, and the calls of that commit are made
  // again. Only if the worker has logged that does the service drop repeated requests, as it would by their keys.
  [[nodiscard]] Lines requests(const Process& worker) {
    has_gone_back |= holds(worker.err(), "going back to the last commit");
    Lines all = sorted(mailer.accepted());
    if (has_gone_back) all.erase(std::ranges::unique(all).begin(), all.end());
    return all;
  }
  [[nodiscard]] Lines mailed(const Process& worker) {
    UNSCOPED_INFO(worker.err());
    Lines bodies;
    for (const std::string& request : requests(worker)) bodies.push_back(request.substr(request.find('{')));
    return fields(bodies, "to");
  }
  bool notified(std::size_t count) {
    return eventually([&] { return cluster.values(notifications).size() >= count; });
  }

  Cluster cluster;
  millrace::detail::TemporaryDirectory state;
  std::string orders = cluster.create("orders", 2);
  std::string notifications = cluster.create("notifications", 1);
  std::atomic<bool> mended = false;
  int flaky_calls = 0;
  bool has_gone_back = false;
  WebServer mailer{[this](const std::string& request) -> WebServer::Answer {
    if (holds(request, "flaky") && ++flaky_calls < 3) return {503};
    return {mended ? 200 : holds(request, "down") ? 503 : holds(request, "refused") ? 422 : 200};
  }};
};

}  // namespace

TEST_CASE("orders_per_minute takes mixed envelopes, and sets aside what it cannot read") {
  const std::string data = R"({"customer_id":"c","total_cents":10,"currency":"EUR"})";
  const std::string input = fmt::format(
      R"({{"value":{{"type":"OrderPlaced","occurred_at":1000,"data":{0}}}}}
{{"value":{{"event_id":"2","event_type":"OrderPlaced","occurred_at":2000,"producer":"p","schema_version":1,"payload":{0}}}}}
{{"value":{{"specversion":"1.0","id":"3","source":"s","type":"OrderPlaced","time":"1970-01-01T00:00:03Z","data":{0}}}}}
{{"value":{{"event_type":"OrderPlaced","occurred_at":4000,"payload":{{}}}}}}
)",
      data);
  const Lines command{"orders_per_minute", "replay", "--input", "orders=records:-"};
  CHECK_THAT(run(command, input).err, ContainsSubstring("line 4") && ContainsSubstring("--on-bad-record dead-letter"));
  const Outcome outcome = run(command + Lines{"--on-bad-record", "dead-letter"}, input);
  CHECK(fields(split_lines(outcome.out), "topic") == Lines{"orders-per-minute", "orders.dlt"});
  CHECK_THAT(outcome.out, ContainsSubstring(R"("total_cents":30)") && ContainsSubstring("payload.customer_id"));
  CHECK_THAT(outcome.err, ContainsSubstring("dead letters: 1"));
}

TEST_CASE("window_stats counts a repeated id once, for as long as it remembers") {
  const Outcome outcome = run({"window_stats", "replay", "--input", "events=csv:-", "--time-field", "t", "--window",
                               "tumbling:1d", "--id-field", "id", "--id-retention", "1h"},
                              "id,t\na,2026-01-01T00:00:00Z\na,2026-01-01T01:00:00Z\nb,2026-01-01T01:00:00Z\n"
                              "a,2026-01-01T01:00:01Z\n");
  CHECK(fields(split_lines(outcome.out), "value.value.count") == Lines{"3"});
  CHECK_THAT(outcome.err, ContainsSubstring("duplicates dropped: 1"));
}

TEST_CASE("order_notifications mails each order once, through failures, dead letters, a replay and a reset") {
  Shop shop;
  for (const char* customer : {"first", "flaky", "down", "refused", "last"}) shop.order(customer);
  shop.order("first", 1);
  shop.cluster.produce(shop.orders,
                       {{.value = "not JSON"}, {.value = R"({"type":"OrderLost","occurred_at":1,"data":{}})"}});
  const Outcome refused = run(shop.command("run"));
  CHECK(refused.status == 2);
  CHECK_THAT(refused.err, ContainsSubstring("--effects-from"));
  const Lines all{"down", "first", "flaky", "last", "refused"};
  {
    Process worker(shop.command("run") + Lines{"--effects-from", "beginning"});
    REQUIRE(shop.notified(3));
    REQUIRE(eventually([&] { return shop.cluster.values(shop.orders + ".dlt").size() == 3; }));
    CHECK(shop.mailed(worker) == Lines{"first", "flaky", "last"});
    CHECK(fields(shop.cluster.values(shop.orders + ".retry.50ms"), "origin.offset") == Lines{"1", "2"});
    CHECK(fields(shop.cluster.values(shop.orders + ".retry.500ms"), "attempts") == Lines{"2", "2"});
    CHECK(fields(split_lines(run(shop.command("dead-letters")).out), "attempts") == Lines{"1", "1", "3"});

    shop.mended = true;
    CHECK_THAT(run(shop.command("dead-letters") + Lines{"--resend"}).out, ContainsSubstring("sent back 3 of the 3"));
    REQUIRE(shop.notified(5));
    CHECK(worker.stop(SIGTERM) == 0);
    CHECK_THAT(worker.err(), ContainsSubstring("effects done: 5") && ContainsSubstring("duplicates dropped: 1") &&
                                 ContainsSubstring("unknown kinds passed over: 1"));
    CHECK(shop.mailed(worker) == all);
    CHECK(std::ranges::count_if(shop.requests(worker), [&](const std::string& request) {
            return holds(request, "Idempotency-Key: mail:evt-down\r\n") && holds(request, "00-trace-down");
          }) == 1);
  }
  CHECK(fields(split_lines(run(shop.command("dead-letters")).out), "status") ==
        Lines{"resent", "resent", "resent", "waiting"});
  CHECK(shop.cluster.values(shop.orders).size() == 8);

  CHECK_THAT(run(shop.command("replay")).err, ContainsSubstring("effects held back: 5"));
  shop.order("unread");
  REQUIRE(run(shop.command("reset") + Lines{"--yes"}).status == 0);
  Process worker(shop.command("run"));
  REQUIRE(shop.notified(11));
  CHECK(worker.stop(SIGTERM) == 0);
  CHECK(shop.mailed(worker) == all + Lines{"unread"});
  CHECK_THAT(worker.err(), ContainsSubstring("effects held back: 5"));
}

TEST_CASE("A new application's effects start now, or where an old one's have stopped") {
  const bool takes_over = GENERATE(false, true);
  Shop shop;
  {
    Process old(shop.command("run", "old"));
    REQUIRE(old.says("is running as"));
    shop.order("handled");
    REQUIRE(shop.notified(1));
    CHECK(old.stop(SIGTERM) == 0);
    CHECK(shop.mailed(old) == Lines{"handled"});
  }
  shop.order("between");
  Process worker(shop.command("run") + Lines{"--effects-from", takes_over ? "app:" + shop.cluster.name("old") : "now"});
  REQUIRE(shop.notified(3));
  shop.order("later");
  REQUIRE(shop.notified(4));
  CHECK(shop.mailed(worker) == (takes_over ? Lines{"between", "handled", "later"} : Lines{"handled", "later"}));
}

TEST_CASE("A program that has lost an effect is refused while records await it") {
  Shop shop;
  Lines command = shop.command("run");
  std::ranges::replace(command, "50ms", "1h");
  Process worker(command);
  REQUIRE(worker.says("is running as"));
  shop.order("down");
  REQUIRE(worker.says("trying again"));
  CHECK(worker.stop(SIGTERM) == 0);
  const Outcome checked =
      run({"window_stats", "check", "--brokers", shop.cluster.settings.brokers, "--app-id", shop.cluster.name("shop"),
           "--source", shop.orders, "--sink", shop.notifications, "--create-topics", "--time-field", "t", "--window",
           "tumbling:1m", "--max-delay", "1s", "--idle-timeout", "never"});
  CHECK(checked.status == 1);
  CHECK_THAT(checked.out + checked.err, ContainsSubstring("1 records await a call of 'mail'") &&
                                            ContainsSubstring("dead letters that are sent back wait"));
}

TEST_CASE("A dead letter with its origin alone, by option or for its size, is sent back from its source") {
  const bool large = GENERATE(false, true);
  Stats app;
  // Each backslash is escaped in the dead letter, and so takes two bytes there.
  const std::string padding(large ? 600'000 : 2, '\\');
  app.cluster.produce(app.source, {{.value = fmt::format(R"({{"k":"a","t":"01/02/2026","padding":"{}"}})", padding)}});
  const Lines flags = Lines{"--on-bad-record", "dead-letter", "--dead-letter-topic", app.cluster.name("own")} +
                      (large ? Lines() : Lines{"--dead-letter-origin-only"});
  {
    Process worker(app.worker() + flags);
    REQUIRE(worker.says("dead letter 1"));
    CHECK(worker.stop(SIGTERM) == 0);
  }
  CHECK(Json::parse(app.cluster.values(app.cluster.name("own")).at(0))["record"].is_null());
  CHECK(run(app.tool("dead-letters") + flags + Lines{"--resend"}).status == 0);
  Process worker(app.worker("3s") + flags + Lines{"--time-format", "%d/%m/%Y"});
  CHECK(eventually([&] { return app.counts() == Lines{"a=1"}; }));
}

TEST_CASE("thin_events keeps each key's order through failures, and gives up on what never answers") {
  std::map<std::string, int> calls;
  const WebServer service([&](const std::string& request) -> WebServer::Answer {
    const std::string target = request.substr(4, request.find(" HTTP") - 4);
    const int call = ++calls[target];
    if (target == "/users/gone") return {404};
    if (call == 1 && target != "/users/a%2Fb") return {target == "/users/slow" ? 0 : 500};
    return {200, fmt::format(R"({{"call":"{} {}"}})", target, call)};
  });
  std::string input;
  for (const char* user : {"flaky", "slow", "gone", "flaky", "a/b"})
    input += fmt::format("{{\"user_id\":\"{}\"}}\n", user);
  const Outcome outcome = run({"thin_events", "replay", "--service", service.address(), "--input", "user-changes=-",
                               "--output", "users=-", "--output", "user-changes.dlt=/dev/null"},
                              input);
  CHECK(outcome.out == R"({"call":"/users/a%2Fb 1"}
{"call":"/users/flaky 2"}
{"call":"/users/flaky 3"}
{"call":"/users/slow 2"}
)");
  CHECK_THAT(outcome.err, ContainsSubstring("timeout of 2s") && ContainsSubstring("answered 404") &&
                              ContainsSubstring("retries: 2"));
}

TEST_CASE("bank_accounts upcasts, and answers for a time from its versions or by a replay") {
  Cluster cluster;
  const millrace::detail::TemporaryDirectory state;
  const std::string prefix = cluster.name("bank") + ".";
  const std::filesystem::path examples = MILLRACE_EXAMPLES_DIRECTORY;
  for (const std::string topic : {"account-events", "balance-questions"}) {
    cluster.admin.create({prefix + topic, 2});
    for (const std::string& line : split_lines(read_file(examples / (topic + ".jsonl"))))
      cluster.produce(prefix + topic, {{.value = line}});
  }
  const auto command = [&](const char* verb) {
    return Lines{"bank_accounts", verb,   "--brokers", cluster.settings.brokers,
                 "--prefix",      prefix, "--app-id",  cluster.name("bank")};
  };
  Process worker(command("run") + Lines{"--state-dir", state.path(), "--create-topics"});
  REQUIRE(worker.says("is running as"));
  REQUIRE(eventually([&] { return cluster.values(prefix + "balance-answers").size() == 2; }));
  CHECK(fields(cluster.values(prefix + "balance-answers"), "account") ==
        Lines{R"({"retained":false,"row":null})", R"({"retained":true,"row":{"owner":"cust-1","cents":6250}})"});
  CHECK(cluster.read(prefix + "balances").back().value == R"({"owner":"cust-1","cents":4250})");
  CHECK(
      Json::parse(split_lines(run(command("replay") + Lines{"--to", "2026-03-05"}).out).back())["value.cents"].text() ==
      "5000");
}
