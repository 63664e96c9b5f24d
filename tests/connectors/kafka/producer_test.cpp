#include <set>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include <millrace/connectors/kafka/produce/producer.hpp>

#include "support/cluster.hpp"
#include "support/process.hpp"

using namespace millrace;
using namespace millrace::detail;

namespace {

constexpr std::int32_t partitions = 3;

void start(kafka::Producer& producer) {
  REQUIRE(eventually([&] { return producer.start(); }));
}

}  // namespace

TEST_CASE("Records that wait in the send buffer end up as those that librdkafka is given at once") {
  Cluster cluster;
  // The batches and the whole buffer fill many times.
  cluster.settings.properties = {{"batch.size", "3000"},
                                 {"queue.buffering.max.kbytes", GENERATE("4", "4000")},
                                 {"linger.ms", "1"},
                                 {"partitioner", GENERATE("murmur2_random", "consistent")}};
  const auto written_by = [&](const std::string& name, const std::optional<std::string>& transactional_id) {
    const std::string topic = cluster.create(name, partitions);
    kafka::Producer producer(cluster.settings, transactional_id, std::chrono::minutes(1));
    if (transactional_id) start(producer);
    const std::vector<Header> headers{{"null", std::nullopt}, {"", ""}, {"name", "value"}};
    for (std::size_t number = 0; number < 300; ++number) {
      const std::string key(number % 11, 'k');
      const std::string value(number, 'v');
      producer.write(producer.target(topic, partitions),
                     {.key = key,
                      .value = number % 7 == 6 ? std::nullopt : std::optional<std::string_view>(value),
                      .time = time_at(1000 + static_cast<std::int64_t>(number)),
                      .headers = std::span(headers).first(number % 4)});
    }
    transactional_id ? producer.commit() : producer.flush();
    REQUIRE(eventually([&] { return cluster.read(topic).size() == 300; }));
    return cluster.read(topic);
  };
  const auto fields = [](const Cluster::Message& message) {
    return std::tie(message.key, message.value, message.timestamp, message.partition, message.headers);
  };
  CHECK(std::ranges::equal(written_by("buffered", cluster.name("id")), written_by("direct", std::nullopt), {}, fields,
                           fields));
}

TEST_CASE("An abort drops the records in the send buffer, and records without keys reach all partitions") {
  Cluster cluster;
  const std::string topic = cluster.create("topic", partitions);
  kafka::Producer producer(cluster.settings, cluster.name("id"), std::chrono::minutes(1));
  start(producer);
  kafka::Producer::Target& target = producer.target(topic, partitions);
  producer.write(target, {.value = "aborted"});
  REQUIRE(producer.abort());
  for (int number = 0; number < 3000; ++number) producer.write(target, {.value = "kept"});
  producer.commit();
  CHECK(target.written.size() == partitions);
  CHECK(eventually([&] { return cluster.values(topic) == Lines(3000, "kept"); }));
}
