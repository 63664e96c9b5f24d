#include <atomic>
#include <csignal>
#include <thread>

#include <catch2/generators/catch_generators.hpp>

#include <millrace/connectors/kafka/produce/producer.hpp>
#include <millrace/core/log.hpp>

#include "connectors/kafka/joined_member.hpp"
#include "support/broker.hpp"
#include "support/proxy.hpp"

TEST_CASE("Clients find new leaders after a restart, and fetch nothing until there are some", "[restart]") {
  namespace kafka = millrace::detail::kafka;
  namespace log = millrace::detail::log;
  constexpr std::int32_t partitions = 50;
  std::atomic<int> leaderless_answers = 0;
  const log::Redirect redirect([&](log::Level, std::string_view line) {
    if (line.find("not found in cache") != std::string_view::npos) ++leaderless_answers;
  });

  Broker broker;
  Cluster cluster(broker.address());
  const std::string topic = cluster.create("in", partitions);
  const std::string unread = cluster.create("unread", 1);
  cluster.settings.fetcher = GENERATE(millrace::detail::FetcherKind::batch, millrace::detail::FetcherKind::librdkafka);
  kafka::Consumer consumer(cluster.settings, cluster.admin, kafka::Consumer::Until::stopped);
  std::vector<std::unique_ptr<millrace::detail::Reader>> readers;
  readers.reserve(partitions);
  for (std::int32_t partition = 0; partition < partitions; ++partition) {
    readers.push_back(consumer.topic(topic).open({.partition = partition}));
  }
  const auto write_to_all = [&](const std::string& value) {
    std::vector<Cluster::Message> messages(partitions, {.value = value});
    for (std::int32_t partition = 0; Cluster::Message& message : messages) message.partition = partition++;
    cluster.produce(topic, messages);
  };
  std::vector<Lines> seen(partitions);
  const auto all_have_read = [&](const Lines& values) {
    return eventually([&] {
      for (std::int32_t partition = 0; partition < partitions; ++partition) {
        for (const auto& record : readers[partition]->read(10).records) seen[partition].emplace_back(*record.value);
      }
      return seen == std::vector(partitions, values);
    });
  };

  write_to_all("read");
  REQUIRE(all_have_read({"read"}));
  write_to_all("fetched");
  broker.stop(SIGKILL);
  broker.start();
  CHECK(cluster.admin.offset({unread, 0}, kafka::Admin::End::high) == 0);
  write_to_all("new");
  CHECK(all_have_read({"read", "fetched", "new"}));
  CHECK(leaderless_answers == 0);
}

TEST_CASE("A member that was busy while its session ran out does not take itself for another process", "[restart]") {
  Broker broker;
  Copier app(1, 1, broker.address());
  app.cluster.settings.properties["session.timeout.ms"] = "5000";
  Seated worker(app, "a");
  worker.win(1);

  // After this restart the broker still knows the member, but gets a heartbeat without the member's id.
  broker.stop(SIGKILL);
  std::this_thread::sleep_for(3s);
  broker.start();
  std::this_thread::sleep_for(4s);

  REQUIRE(eventually([&] { return worker.follow() == 1 && worker.given_up.contains(0); }));
  // A rebalance may still happen during a commit, so the commit is retried.
  REQUIRE(eventually([&] {
    if (worker.follow() != 1 || !worker.log.ready()) return false;
    try {
      worker.write(app.out, "after");
      worker.commit();
      return true;
    } catch (const millrace::detail::TransactionLost&) {
      worker.log.abort();
      return false;
    }
  }));
  CHECK(eventually([&] { return app.cluster.values(app.out) == Lines{"after"}; }));
}

TEST_CASE("A commit that times out is repeated and not aborted, and its records come once", "[restart]") {
  namespace log = millrace::detail::log;
  std::atomic<bool> repeated = false;
  const log::Redirect redirect([&](log::Level, std::string_view line) {
    if (line.starts_with("still trying to commit the transaction")) repeated = true;
  });
  Broker broker;
  Cluster cluster(broker.address());
  const std::string topic = cluster.create("out", 1);
  millrace::detail::kafka::Producer producer(cluster.settings, "slow", 2min);
  REQUIRE(eventually([&] { return producer.start(); }));
  producer.write(producer.target(topic), {.value = "once"});
  producer.flush();
  REQUIRE_FALSE(producer.needs_replacing());

  broker.signal(SIGSTOP);
  const std::jthread waker([&] {
    eventually([&] { return repeated.load(); });
    broker.signal(SIGCONT);
  });
  producer.commit();
  CHECK(repeated);
  CHECK(producer.needs_replacing());

  // A new producer with the same id would abort the transaction if it were still open.
  millrace::detail::kafka::Producer successor(cluster.settings, "slow", 2min);
  REQUIRE(eventually([&] { return successor.start(); }));
  CHECK(cluster.values(topic) == Lines{"once"});
}

TEST_CASE("An offset whose answer is lost is asked for again, and not taken to be below all others", "[restart]") {
  using millrace::detail::kafka::Admin;
  const int proxied_port = free_port();
  Proxy proxy(proxied_port);
  const Broker broker({{.name = "PROXIED", .port = proxied_port, .advertised_port = proxy.port()}});
  Cluster cluster(broker.address());
  const std::string topic = cluster.create("in", 1);
  cluster.produce(topic, {{.value = "one"}});
  Admin admin({.brokers = loopback(proxy.port())});
  REQUIRE(admin.offset({topic, 0}, Admin::End::high) == 1);

  REQUIRE(proxy.drop_answers("") > 0);
  const std::jthread cutter([&] {
    std::this_thread::sleep_for(1s);
    proxy.cut("");
  });
  CHECK(admin.offset({topic, 0}, Admin::End::high) == 1);
}
