#include <csignal>

#include <catch2/catch_test_macros.hpp>
#include <fmt/format.h>

#include "support/broker.hpp"
#include "support/broker_cluster.hpp"
#include "support/partition_readings.hpp"

namespace {

using millrace::detail::FetcherKind;
using millrace::detail::Reader;
using millrace::detail::kafka::Admin;
using millrace::detail::kafka::Consumer;

Broker& compacting_broker() {
  static Broker broker({}, {"log.cleaner.enable=true", "log.cleaner.backoff.ms=100"});
  return broker;
}

}  // namespace

TEST_CASE("Both fetchers read the same from Java's producer, in each codec", "[fetch]") {
  Cluster cluster(compacting_broker().address());
  const std::string topic = cluster.create("topic", 1);
  // Snappy's blocks have 32 KiB, so a batch has several.
  std::string lines;
  for (int number = 0; number < 500; ++number)
    lines += fmt::format("trace:{0},empty:,none:NULL\tkey {0}\t{1}\n", number, std::string(number, 'v'));
  for (const char* codec : {"none", "gzip", "snappy", "lz4", "zstd"}) {
    const Outcome written =
        kafka_tool("tool", "ConsoleProducer", compacting_broker().address(),
                   {"--topic", topic, "--compression-codec", codec, "--batch-size", "100000", "--property",
                    "parse.key=true", "--property", "parse.headers=true", "--property", "null.marker=NULL"},
                   lines);
    REQUIRE(written.status == 0);
  }
  const Reading reading = read_with_both_fetchers(cluster, topic);
  REQUIRE(reading.records.size() == 2500);
  CHECK(reading.records[1002].ends_with("'key 2' 'vv' trace='2' empty='' none=null epoch 0 at 1002"));
  CHECK(read_with_both_fetchers(cluster, topic, 1234, 7).records.size() == 2500 - 1234);
}

TEST_CASE("Both fetchers read the same from a topic that compaction has left gaps in", "[fetch]") {
  Cluster cluster(compacting_broker().address());
  const std::string topic = cluster.create(
      "topic", 1, {{"cleanup.policy", "compact"}, {"segment.ms", "100"}, {"min.cleanable.dirty.ratio", "0"}});
  // Of these three batches, the first keeps its middle, and the second keeps nothing.
  cluster.produce(topic, {{"a", "old"}, {"b", "kept"}, {"c", "old"}});
  cluster.produce(topic, {{"a", "old"}, {"c", "old"}});
  cluster.produce(topic, {{"a", "new"}, {"c", std::nullopt}});
  REQUIRE(eventually([&] {
    cluster.produce(topic, {{"roll", "the segment"}});
    return std::ranges::count(cluster.values(topic), "old") == 0;
  }));
  REQUIRE(compacting_broker()
              .tool("ConfigCommand", {"--alter", "--topic", topic, "--add-config", "cleanup.policy=delete"})
              .status == 0);

  const Lines values = read_with_both_fetchers(cluster, topic).values;
  CHECK(Lines(values.begin(), values.begin() + 3) == Lines{"kept", "new", "(null)"});
  CHECK(read_with_both_fetchers(cluster, topic, 2).values.at(0) == "new");
}

TEST_CASE("A fetcher that exceeds its quota pauses as the broker asks, and loses nothing", "[fetch]") {
  Broker& broker = compacting_broker();
  const CapturedLog log;
  Cluster cluster(broker.address());
  cluster.settings.client_id = "throttled";
  cluster.settings.properties = {{"compression.type", "none"}, {"batch.size", "50000"}};
  REQUIRE(broker.tool("ConfigCommand", {"--alter", "--client", "throttled", "--add-config", "consumer_byte_rate=50000"})
              .status == 0);
  const std::string topic = cluster.create("topic", 1);
  cluster.produce(topic, std::vector<Cluster::Message>(650, {.value = std::string(1000, 'v')}));
  cluster.settings.properties["max.partition.fetch.bytes"] = "60000";
  CHECK(read_to_stable_end(cluster, FetcherKind::batch, topic).values.size() == 650);
  CHECK(log.has("throttles fetches"));
  CHECK_FALSE(log.has("cannot fetch from"));
}

TEST_CASE("The batch fetcher reads past a frozen broker, and follows its partitions to new leaders",
          "[fetch-cluster]") {
  BrokerCluster brokers;
  Cluster cluster(brokers.address());
  const std::string topic = cluster.name("topic");
  cluster.admin.create({topic, 3, 3});
  // A broker that holds no replica of this topic can be frozen without holding up writes to it.
  const std::string apart = cluster.name("apart");
  cluster.admin.create({apart, 1, 1});
  const int frozen = brokers.partition(apart).leader % 3 + 1;

  Consumer consumer(cluster.settings, cluster.admin, Consumer::Until::stopped);
  std::vector<std::unique_ptr<Reader>> readers(3);
  for (std::int32_t number = 0; auto& reader : readers) reader = consumer.topic(topic).open({.partition = number++});
  const auto apart_reader = consumer.topic(apart).open({});
  std::vector<Reading> readings(3);
  Lines written;
  const auto passes_through = [&](Cluster& writer, const std::string& value) {
    written.push_back(value);
    writer.produce(topic, {{.value = value}, {.value = value, .partition = 1}, {.value = value, .partition = 2}});
    return eventually([&] {
      for (std::size_t number = 0; number < 3; ++number) readings[number].read_from(*readers[number]);
      return std::ranges::all_of(readings, [&](const Reading& reading) { return reading.values == written; });
    });
  };
  const auto is_led_by_frozen = [&] {
    return std::ranges::any_of(brokers.partitions(), [&](const BrokerCluster::Partition& partition) {
      return partition.topic == topic && partition.leader == frozen;
    });
  };
  REQUIRE(passes_through(cluster, "before"));

  Cluster healthy(brokers.address(brokers.partition(apart).leader));
  brokers.signal(frozen, SIGSTOP);
  healthy.produce(apart, {{.value = "meanwhile"}});
  Reading meanwhile;
  CHECK(eventually([&] { return meanwhile.read_from(*apart_reader); }));
  REQUIRE(eventually([&] { return !is_led_by_frozen(); }));
  CHECK(passes_through(healthy, "frozen"));

  brokers.signal(frozen, SIGCONT);
  brokers.await_in_sync();
  brokers.elect_preferred_leaders();
  CHECK(passes_through(cluster, "after"));
}
