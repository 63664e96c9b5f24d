#include <csignal>
#include <mutex>
#include <set>
#include <thread>

#include <poll.h>

#include <millrace/app/http/store_routes.hpp>

#include "app/http/fixture.hpp"
#include "support/broker.hpp"
#include "support/harness.hpp"

namespace {

constexpr int customers = 16;

std::string customer(int number) { return "c" + std::to_string(number); }

// Writes sales without a pause, so that there is always uncommitted work. Half of the customers are not in the
// partition that Kafka's Java producer would choose.
std::jthread keep_selling(const Shop& shop) {
  return std::jthread([&shop](const std::stop_token& stop) {
    for (int round = 0; !stop.stop_requested(); ++round) {
      std::vector<Cluster::Message> sales;
      sales.reserve(customers);
      for (int number = 0; number < customers; ++number)
        sales.push_back(
            {customer(number), std::to_string(number), Shop::opening + round * 1s, number % Shop::partitions});
      shop.cluster.produce(shop.prefix + "sales", sales);
      std::this_thread::sleep_for(20ms);
    }
  });
}

// Asks every worker for every key, over and over.
class Asker {
 public:
  explicit Asker(Lines addresses) : addresses_(std::move(addresses)) {}

  /// Returns whether the worker has given every key of every store.
  bool ask_all(const std::string& address) {
    bool whole = true;
    for (int number = 0; number < customers; ++number) {
      for (const std::string& path : {"stamps/keys/" + customer(number), "minutes/keys/" + customer(number),
                                      "amounts/keys/" + std::to_string(number)}) {
        const http::Response response = fetch(address, "/stores/" + path);
        if (response.status == 0) return false;
        whole &= response.status == 200;
        note(path, response);
      }
    }
    return whole;
  }

  std::jthread keep_asking() {
    return std::jthread([this](const std::stop_token& stop) {
      for (std::size_t turn = 0; !stop.stop_requested(); ++turn) ask_all(addresses_[turn % addresses_.size()]);
    });
  }

  std::set<std::string> stamps;
  /// The responses that were neither an answer nor a 503 that says when to retry.
  Lines wrong;
  int unavailable = 0;

 private:
  void note(const std::string& path, const http::Response& response) {
    const std::scoped_lock lock(mutex_);
    if (response.status == 503 && http::field(response.fields, "Retry-After") == "1") {
      ++unavailable;
    } else if (response.status != 200) {
      wrong.push_back(response.body);
    } else if (path.starts_with("stamps")) {
      stamps.insert(mr::Json::parse(response.body)["value"].text());
    }
  }

  Lines addresses_;
  std::mutex mutex_;
};

bool share_the_tasks(const std::string& address) {
  const http::Response response = fetch(address, "/overview");
  if (response.status != 200) return false;
  const mr::Json workers = mr::Json::parse(response.body)["workers"];
  return workers.size() == 2 && std::ranges::all_of(workers.elements(), [](const mr::Json& worker) {
           return worker["state"].text() == "running" && worker["tasks"].size() == Shop::partitions;
         });
}

}  // namespace

TEST_CASE("Either worker answers for every key around rebalances and a crash, never with a value that is rolled back") {
  Shop shop;
  const Lines addresses{loopback(free_port()), loopback(free_port())};
  const Lines tuning{"--commit-interval", "700ms", "-X", "session.timeout.ms=3000"};
  const Lines second_command = shop.command(addresses[1]) + tuning;
  Process first(shop.command(addresses[0]) + tuning);
  std::jthread selling = keep_selling(shop);
  REQUIRE(eventually([&] { return Asker({}).ask_all(addresses[0]); }));

  Asker asker(addresses);
  std::jthread asking = asker.keep_asking();
  const auto both_answer = [&] {
    REQUIRE(eventually([&] { return share_the_tasks(addresses[0]) && share_the_tasks(addresses[1]); }));
    for (const std::string& address : addresses) {
      REQUIRE(eventually([&] { return asker.ask_all(address); }));
      CHECK(asker.ask_all(address));
      CHECK(fetch(address, "/stores/stamps/keys/nobody").status == 404);
      CHECK(fetch(address, "/stores/amounts/keys/99").status == 404);
      const mr::Json page = fetch_json(address, "/stores/totals");
      CHECK(page["rows"].size() == customers);
      CHECK(page["missing"].size() == 0);
    }
  };
  std::optional<Process> second(std::in_place, second_command);
  both_answer();

  // Kill the worker while it has uncommitted work.
  second->stop(SIGKILL);
  const std::string pages = fetch(addresses[0], "/stores/totals").body + fetch(addresses[0], "/stores/amounts").body;
  CHECK_THAT(pages, ContainsSubstring(addresses[1] + " does not answer"));
  REQUIRE(eventually([&] { return asker.ask_all(addresses[0]); }));

  second.emplace(second_command);
  both_answer();
  CHECK(first.stop(SIGTERM) == 0);
  REQUIRE(eventually([&] { return asker.ask_all(addresses[1]); }));
  asking = {};
  selling = {};
  CHECK(second->stop(SIGTERM) == 0);

  const Lines committed = shop.cluster.values(shop.prefix + "stamps");
  CHECK(std::ranges::includes(committed, asker.stamps));
  CHECK(asker.stamps.size() > std::size_t{5} * customers);
  CAPTURE(asker.wrong);
  CHECK(asker.wrong.empty());
  CHECK(asker.unavailable > 0);
}

TEST_CASE("A page has the rows of the tasks that answer, and names the others") {
  mr::Topology topology;
  std::ignore = samples(topology).group_by_key().count("counts");
  mr::detail::SnapshotRegistry snapshots;
  Harness harness(topology, 2);
  harness.listeners = {&snapshots};
  harness.put(0, "ann", 0);
  harness.settle();
  mr::detail::Queries queries(harness.plan(), snapshots, "");
  queries.open({{0, 0}, {0, 1}, {0, 2}}, std::nullopt);
  const mr::Json page =
      mr::Json::parse(read_page(queries, mr::detail::Target("/stores/counts"), mr::detail::Urgency::none).body);
  CHECK(page["rows"].size() == 1);
  CHECK(std::ranges::equal(page["missing"].names(), Lines{"in-2"}));
  const auto status_of = [&](const char* target) {
    return read_key(queries, mr::detail::Target(target), mr::detail::Urgency::none).status;
  };
  CHECK(status_of("/stores/counts/keys/ann") == 200);
  CHECK_THROWS_AS(status_of("/stores/counts/keys/bob"), mr::Unavailable);
}

TEST_CASE("While the broker hangs in the middle of a commit, a worker is alive and answers from its last one") {
  Broker broker;
  Shop shop(broker.address());
  shop.sell("ann", "5", 0s);
  const std::string address = shop.start().http_address();
  const auto total = [&] { return fetch(address, "/stores/totals/keys/ann").body; };
  REQUIRE(eventually([&] { return total().ends_with("\"value\":5}\n"); }));

  shop.sell("ann", "-1", 1s);
  std::this_thread::sleep_for(1s);  // The worker now blocks in that sale, and commits it next.
  broker.signal(SIGSTOP);
  shop.stall = false;
  for (int turn = 0; turn < 30; ++turn) {
    CHECK(total().ends_with("\"value\":5}\n"));
    CHECK(fetch(address, "/healthz").status == 200);
    std::this_thread::sleep_for(100ms);
  }
  CHECK(eventually([&] {
    return fetch_json(address, "/overview")["findings"].dump().find("Kafka has not answered") != std::string::npos;
  }));
  CHECK_THAT(fetch(address, "/metrics").body, ContainsSubstring("\nmillrace_kafka_silence_seconds 1"));
  CHECK(fetch(address, "/healthz").status == 200);
  broker.signal(SIGCONT);
  CHECK(eventually([&] { return total().ends_with("\"value\":4}\n"); }));
}

TEST_CASE("Only one call at a time waits for a worker that has been silent") {
  const int port = free_port();
  const Socket deaf = Socket::listen(port);
  mr::detail::Peers peers("app", "");
  CHECK_THROWS_WITH(peers.status(loopback(port)), ContainsSubstring("has not answered within 2000 ms"));
  std::atomic<int> ended = 0;
  const auto call = [&] {
    try {
      std::ignore = peers.status(loopback(port));
    } catch (const mr::Unavailable&) {
      ++ended;
    }
  };
  {
    const std::array calls{std::jthread(call), std::jthread(call), std::jthread(call)};
  }
  CHECK(ended == 3);
  int connections = 0;
  for (pollfd waiting{deaf.get(), POLLIN}; ::poll(&waiting, 1, 0) == 1 && deaf.accept();) ++connections;
  CHECK(connections == 2);
}
