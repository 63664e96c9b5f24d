#include <csignal>
#include <future>
#include <mutex>

#include "app/http/fixture.hpp"
#include "support/socket.hpp"

namespace {

// Collects a service's messages, from any thread.
struct Heard {
  void add(std::string_view line) {
    const std::scoped_lock lock(mutex);
    text.append(line) += '\n';
  }
  std::string all() {
    const std::scoped_lock lock(mutex);
    return text;
  }
  mr::ServiceOptions options(Lines flags) {
    return {std::move(flags), [this](mr::WorkerState state) { add(to_string(state)); },
            [this](const mr::Error& error) { add(error.what()); }};
  }

  std::mutex mutex;
  std::string text;
};

template <class Query>
bool comes_true(const Query& query) {
  return eventually([&] {
    try {
      return query();
    } catch (const mr::Unavailable&) {
      return false;
    }
  });
}

}  // namespace

TEST_CASE("Typed queries give the whole application's state, from either of two services") {
  Shop shop;
  for (std::int32_t partition = 0; partition < Shop::partitions; ++partition) {
    for (const mr::Duration time : {10s, 70s}) shop.sell("c" + std::to_string(partition), "5", time, partition);
  }
  const std::array services{&shop.start(), &shop.start()};
  REQUIRE(
      eventually([&] { return fetch_json(services[1]->http_address(), "/overview")["workers[0].tasks"].size() == 4; }));
  for (const mr::Service* service : services) {
    const auto totals = service->store<std::int64_t>("totals");
    const auto minutes = service->windows<std::int64_t>("minutes");
    REQUIRE(comes_true([&] {
      return totals.scan().rows.size() == 4 && service->store<std::int64_t, std::int64_t>("amounts").get(5).value == 8;
    }));
    for (const char* key : {"c0", "c1", "c2", "c3"}) {
      CHECK(totals.get(key).value == 10);
      CHECK(totals.get(key).watermark == Shop::opening + 69s);
      CHECK(totals.get(key, Shop::opening + 1min).value == 5);
      CHECK_THROWS_WITH(totals.get(key, Shop::opening - 24h), ContainsSubstring("has none for times before"));
      const auto both = minutes.get(key).windows;
      REQUIRE(both.size() == 2);
      CHECK((both[0].final && !both[1].final && both[1].start == Shop::opening + 1min && both[1].value == 5));
    }
    CHECK(totals.get("nobody").value == std::nullopt);
    CHECK(minutes.get("c0", {.from = Shop::opening + 2min}).windows.empty());

    const auto first = minutes.scan({.prefix = "c", .limit = 3}, {.to = Shop::opening + 1min});
    CHECK((first.rows.size() == 3 && first.rows[2].key == "c2" && first.rows[2].windows.size() == 1));
    const auto rest = totals.scan({.after = first.next});
    CHECK((rest.rows.size() == 1 && rest.rows[0].key == "c3" && !rest.next && rest.missing.empty()));
    CHECK_THROWS_WITH(service->store<int>("totals"), ContainsSubstring("read it with store<Value, Key>()"));
    CHECK_THROWS_WITH(service->store<std::int64_t>("minutes"), ContainsSubstring("read it with windows<Value, Key>()"));
  }
}

TEST_CASE("A service tells its states, logs where it is told to, leaves signals alone, and frees all when it stops") {
  const auto handlers = [] {
    std::vector<void (*)(int)> all;
    for (const int signal : {SIGINT, SIGTERM, SIGPIPE, SIGSEGV, SIGABRT}) {
      struct sigaction action{};
      ::sigaction(signal, nullptr, &action);
      all.push_back(action.sa_handler);
    }
    return all;
  };
  Shop shop;
  shop.sell("ann", "5", 0s);
  const auto before = handlers();
  const auto log = std::make_shared<Heard>();
  mr::set_logger([log](mr::LogLevel, std::string_view line) { log->add(line); });
  Heard heard;
  const Lines flags = shop.flags(loopback(free_port()));
  mr::Service service(shop.topology, heard.options(flags));
  REQUIRE(service.wait_until_running(1min));
  CHECK(handlers() == before);
  CHECK_THROWS_WITH(mr::Service(shop.topology, {flags}), ContainsSubstring("is in use"));
  const auto totals = service.store<std::int64_t>("totals");
  REQUIRE(comes_true([&] { return totals.get("ann").value == 5; }));

  service.stop();
  mr::set_logger({});
  CHECK((heard.all().starts_with("running\n") && heard.all().ends_with("stopping\nstopped\n")));
  CHECK_THAT(log->all(), ContainsSubstring("is running as worker"));
  CHECK_THROWS_WITH(totals.get("ann"), "the service has stopped");
  const mr::Service again(shop.topology, {flags});
  CHECK(comes_true([&] { return again.store<std::int64_t>("totals").get("ann").value == 5; }));
}

TEST_CASE("A service that fails says why, and one can be stopped from its own callback") {
  Shop shop;
  CHECK_THROWS_AS(mr::Service(shop.topology, {{"--threads", "2"}}), mr::SetupError);

  std::promise<mr::Service*> self;
  mr::Service brief(shop.topology,
                    {shop.flags(), [own = self.get_future().share()](mr::WorkerState) { own.get()->stop(); }});
  self.set_value(&brief);
  CHECK(eventually([&] { return brief.state() == mr::WorkerState::stopped; }));

  shop.sell("ann", "five", 0s);
  Heard heard;
  Lines flags = shop.flags();
  flags.back() = "stop";
  mr::Service service(shop.topology, heard.options(flags));
  REQUIRE(eventually([&] { return heard.all().ends_with("failed\n"); }));
  CHECK_THAT(heard.all(), ContainsSubstring("bad record at topic " + shop.prefix + "sales"));
  CHECK_FALSE(service.wait_until_running(1h));
}

TEST_CASE("A stuck task fails the health check and is reported, but a service does not end its process") {
  Shop shop;
  Heard heard;
  mr::Service service(shop.topology, heard.options(shop.flags() + Lines{"--callback-timeout", "2s"}));
  REQUIRE(service.wait_until_running(1min));
  const std::string& address = service.http_address();
  CHECK(fetch(address, "/readyz").status == 200);
  shop.sell("ann", "-1", 0s);
  CHECK(eventually([&] { return heard.all().find("a call in 'filter' has not returned") != std::string::npos; }));
  CHECK(fetch(address, "/healthz").status == 503);
  CHECK(fetch(address, "/readyz").status == 503);
  CHECK_THAT(fetch(address, "/metrics").body, ContainsSubstring("\nmillrace_stuck 1\n"));
  CHECK_THAT(fetch_json(address, "/overview")["findings[0].text"].text(), ContainsSubstring("is stuck"));
  shop.stall = false;
  CHECK(eventually([&] { return fetch(address, "/healthz").status == 200; }));
}

TEST_CASE("A worker that waits for its tasks is alive but not ready, and asks for patience") {
  Shop shop;
  const Lines brief{"-X", "session.timeout.ms=4000"};
  Process absent(shop.command("127.0.0.1:0") + brief);
  REQUIRE(absent.says("is running as worker"));
  absent.stop(SIGKILL);
  const mr::Service service(shop.topology, {shop.flags()});
  CHECK(fetch(service.http_address(), "/healthz").status == 200);
  CHECK(fetch_json(service.http_address(), "/readyz")["error"].text() == "the worker is starting");
  CHECK(fetch(service.http_address(), "/stores/totals/keys/ann").status == 503);
  CHECK(fetch(service.http_address(), "/stores/totals").status == 503);
  CHECK(eventually([&] { return fetch(service.http_address(), "/readyz").status == 200; }));
}

TEST_CASE("Values larger than a Kafka record cross a real repartition and come back from a real changelog") {
  Cluster cluster;
  const std::string in = cluster.create("sizes", 1);
  const std::string out = cluster.create("totals", 1);
  mr::Topology topology;
  topology.stream<std::string>(in)
      .map_values([](const std::string& size) { return std::string(std::stoul(size), 'x'); })
      .repartition("large")
      .group_by_key()
      .reduce("texts", std::plus<std::string>())
      .map_values([](const std::string& text) { return text.size(); })
      .to(out);
  for (const Lines& expected : {Lines{"3000000"}, Lines{"3000000", "6000000"}}) {
    cluster.produce(in, {{"a", "3000000"}});
    const mr::detail::TemporaryDirectory directory;
    const mr::Service service(topology, {Lines{"--brokers", cluster.settings.brokers, "--app-id", cluster.name("large"),
                                               "--state-dir", directory.path()}});
    REQUIRE(eventually([&] { return cluster.values(out) == expected; }));
  }
}
