// Reads the same partitions with the batch fetcher and with librdkafka. tests/cluster/fetcher_test.cpp has the cases
// that need Java's producer or brokers of their own.
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/connectors/kafka/produce/producer.hpp>

#include "support/partition_readings.hpp"

using namespace millrace;
using namespace millrace::detail;
using Catch::Matchers::ContainsSubstring;

namespace {

std::vector<Cluster::Message> varied_messages(std::size_t count) {
  std::mt19937 random(7);
  const auto some_bytes = [&]() -> std::optional<std::string> {
    if (random() % 5 == 0) return std::nullopt;
    return std::string(random() % 4 == 0 ? 0 : random() % 300, static_cast<char>(random()));
  };
  std::vector<Cluster::Message> messages(count);
  for (Cluster::Message& message : messages) {
    message = {some_bytes(), some_bytes(), time_at(1 + static_cast<std::int64_t>(random()))};
    while (random() % 3 == 0) message.headers.emplace_back(random() % 2 == 0 ? "twice" : "", some_bytes());
  }
  return messages;
}

std::string incompressible(std::size_t size) {
  std::mt19937 random(3);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

struct TransactionalWriter {
  TransactionalWriter(const Cluster& cluster, const std::string& id, std::string name)
      : producer(cluster.settings, cluster.name(id), std::chrono::minutes(1)), topic(std::move(name)) {
    REQUIRE(eventually([&] { return producer.start(); }));
  }
  void write(const std::string& value) {
    producer.write(producer.target(topic), {.value = value});
    producer.flush();
  }

  kafka::Producer producer;
  std::string topic;
};

}  // namespace

TEST_CASE("Both fetchers read the same records in each codec, from the start and from within a batch") {
  Cluster cluster;
  const std::string topic = cluster.create("topic", 1);
  cluster.settings.properties["batch.num.messages"] = "90";
  for (const char* codec : {"none", "gzip", "snappy", "lz4", "zstd"}) {
    cluster.settings.properties["compression.type"] = codec;
    cluster.produce(topic, varied_messages(400));
  }
  CHECK(read_with_both_fetchers(cluster, topic).records.size() == 2000);
  CHECK(read_with_both_fetchers(cluster, topic, 437, 1).records.size() == 2000 - 437);
  // Responses now end in parts of batches.
  cluster.settings.properties["max.partition.fetch.bytes"] = "3000";
  CHECK(read_with_both_fetchers(cluster, topic, 0, 1000).records.size() == 2000);
}

TEST_CASE("Both fetchers give records the broker's time, if the topic asks for that") {
  Cluster cluster;
  const std::string topic = cluster.create("topic", 1, {{"message.timestamp.type", "LogAppendTime"}});
  cluster.produce(topic, {{.value = "a", .timestamp = time_at(1)}, {.value = "b", .timestamp = time_at(9)}});
  CHECK_THAT(read_with_both_fetchers(cluster, topic).records.at(0), !ContainsSubstring(" at 1:"));
}

TEST_CASE("Both fetchers drop aborted transactions, and stop before an open one") {
  Cluster cluster;
  const std::string topic = cluster.create("topic", 1);
  TransactionalWriter one(cluster, "one", topic);
  TransactionalWriter other(cluster, "other", topic);
  one.write("aborted 1");
  other.write("kept 1");
  one.write("aborted 2");
  REQUIRE(one.producer.abort());
  one.write("kept 2");
  other.producer.commit();
  one.producer.commit();
  other.write("aborted 3");
  REQUIRE(other.producer.abort());
  one.write("open");
  cluster.produce(topic, {{.value = "behind the open one"}});
  REQUIRE(eventually([&] { return cluster.values(topic).size() == 2; }));

  if (GENERATE(false, true)) cluster.settings.properties["max.partition.fetch.bytes"] = "1";
  CHECK(read_with_both_fetchers(cluster, topic).values == Lines{"kept 1", "kept 2"});
  CHECK(read_with_both_fetchers(cluster, topic, 2).values == Lines{"kept 2"});
}

TEST_CASE("Both fetchers read a record that is larger than a fetch") {
  Cluster cluster;
  const std::string topic = cluster.create("topic", 1);
  const Lines values{"before", incompressible(900'000), "after"};
  for (const std::string& value : values) cluster.produce(topic, {{.value = value}});
  cluster.settings.properties = {{"max.partition.fetch.bytes", "1000"}};
  cluster.settings.fetch_limits.total_bytes = 10'000;
  CHECK((read_with_both_fetchers(cluster, topic).values == values));
}

TEST_CASE("A batch that needs more memory than allowed stops the reader, and says what to raise") {
  Cluster cluster;
  const std::string topic = cluster.create("topic", 1);
  const bool compresses = GENERATE(false, true);
  cluster.produce(topic, {{.value = compresses ? std::string(900'000, 'x') : incompressible(900'000)}});
  cluster.settings.fetch_limits = {.total_bytes = 100'000, .largest_batch = 500'000};
  CHECK_THROWS_WITH(cluster.read(topic), ContainsSubstring("Raise --memory"));
}

TEST_CASE("Partitions that nobody reads cannot starve one that is read") {
  constexpr std::int32_t partitions = 8;
  Cluster cluster;
  const std::string topic = cluster.create("topic", partitions);
  std::vector<Cluster::Message> messages(std::size_t{5} * partitions, {.value = incompressible(50'000)});
  for (std::int32_t number = 0; Cluster::Message& message : messages) message.partition = number++ % partitions;
  cluster.settings.properties["batch.num.messages"] = "1";
  cluster.produce(topic, messages);

  cluster.settings.fetch_limits.total_bytes = 100'000;
  kafka::Consumer consumer(cluster.settings, cluster.admin, kafka::Consumer::Until::stopped);
  std::vector<std::unique_ptr<Reader>> readers(partitions);
  for (std::int32_t number = 0; auto& reader : readers) reader = consumer.topic(topic).open({.partition = number++});
  const auto holders = [&] { return std::ranges::count_if(readers, &Reader::holds_scarce_memory); };
  REQUIRE(eventually([&] { return holders() > 0; }));
  Reading reading;
  CHECK(eventually([&] { return reading.read_from(*readers.back()), reading.values.size() == 5; }));
  CHECK(holders() < partitions - 1);
}

TEST_CASE("A partition that has caught up gets new records while another one's backlog has no room") {
  Cluster cluster;
  const std::string topic = cluster.create("topic", 2);
  cluster.settings.properties["batch.num.messages"] = "1";
  cluster.produce(topic, std::vector<Cluster::Message>(20, {.value = incompressible(50'000), .partition = 0}));

  cluster.settings.fetch_limits.total_bytes = 400'000;
  kafka::Consumer consumer(cluster.settings, cluster.admin, kafka::Consumer::Until::stopped);
  const auto backlog = consumer.topic(topic).open({.partition = 0});
  const auto quiet = consumer.topic(topic).open({.partition = 1});
  Reading news;
  for (std::size_t count = 1; count <= 3; ++count) {
    cluster.produce(topic, {{.value = "new", .partition = 1}});
    REQUIRE(eventually([&] { return news.read_from(*quiet), news.values.size() == count; }));
  }
  Reading old;
  CHECK(eventually([&] { return old.read_from(*backlog), old.values.size() == 20; }));
}

TEST_CASE("Two readers of one partition each get all of it") {
  Cluster cluster;
  const std::string topic = cluster.create("topic", 1);
  cluster.produce(topic, {{.value = "a"}, {.value = "b"}});
  kafka::Consumer consumer(cluster.settings, cluster.admin, kafka::Consumer::Until::stopped);
  const auto early = consumer.topic(topic).open({.offset = 2});
  const auto late = consumer.topic(topic).open({.offset = 1});
  Reading reading;
  CHECK(eventually([&] { return reading.read_from(*late); }));
  cluster.produce(topic, {{.value = "c"}});
  CHECK(eventually([&] { return reading.read_from(*early); }));
  CHECK(eventually([&] { return reading.read_from(*late); }));
  CHECK(reading.values == Lines{"b", "c", "c"});
}

TEST_CASE("A reader that resumes in a partition that has other records than it read is stopped") {
  Cluster cluster;
  const std::string topic = cluster.create("topic", 1);
  cluster.produce(topic, {{.value = "a"}, {.value = "b"}, {.value = "c"}});

  kafka::Consumer consumer(cluster.settings, cluster.admin, kafka::Consumer::Until::stopped);
  // Either offset 1 used to hold a marker, or the partition used to be longer.
  const auto [offset, last_read] = GENERATE(std::pair(2, RecordEpoch{0, 0}), std::pair(5, RecordEpoch{4, 0}));

  const auto reader = consumer.topic(topic).open({.offset = offset, .last_read = last_read});
  CHECK_THROWS_WITH(eventually([&] { return !reader->read(1).records.empty(); }), ContainsSubstring("was truncated"));
}

TEST_CASE("With a setting that only librdkafka supports, librdkafka fetches, and the log says why") {
  const CapturedLog log;
  Cluster cluster;
  const std::string topic = cluster.create("topic", 1);
  cluster.produce(topic, {{.value = "a"}});
  cluster.settings.properties = {{"security.protocol", "plaintext"}, {"sasl.kerberos.service.name", "kafka"}};
  CHECK(cluster.values(topic) == Lines{"a"});
  CHECK(log.has("does not support -X sasl.kerberos.service.name"));
}
