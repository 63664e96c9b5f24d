#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/connectors/kafka/client.hpp>
#include <millrace/connectors/kafka/kafka_log.hpp>
#include <millrace/engine/clock.hpp>
#include <millrace/engine/partitioner.hpp>

#include "support/cluster.hpp"
#include "support/process.hpp"

using namespace millrace;
using namespace millrace::detail;
using namespace std::chrono_literals;
using Catch::Matchers::ContainsSubstring;

namespace {

struct Live {
  void commit(std::int64_t offset = 0) { log.commit(std::vector<InputOffset>{{topic, 0, offset}}); }
  void write(const std::string& value) { log.output(topic).write({.value = value, .partition = 0}); }
  void write_and_wait(const std::string& value) {
    const std::int64_t end = cluster.admin.offset({topic, 0}, kafka::Admin::End::high);
    write(value);
    REQUIRE(eventually([&] { return cluster.admin.offset({topic, 0}, kafka::Admin::End::high) > end; }));
  }

  Cluster cluster;
  std::string topic = cluster.create("topic", 1);
  kafka::KafkaLog log{cluster.settings, cluster.admin, cluster.name("app"), 60s};
};

}  // namespace

TEST_CASE("A reader passes markers and aborted records, and reaches the end of a log that ends in them") {
  Live live;
  live.write("kept");
  live.commit(1);
  CHECK(live.log.written_through(live.topic, 0) == 1);
  live.write_and_wait("aborted");
  live.log.abort();
  CHECK(live.log.group_offset(live.topic, 0) == 1);
  const std::int64_t end = live.log.changelog(live.topic, 0).end;
  CHECK(end >= 3);

  const auto reader = live.log.input(live.topic).open({});
  Lines values;
  CHECK(eventually([&] {
    const Batch batch = reader->read(10);
    for (const RawRecord& record : batch.records) values.emplace_back(*record.value);
    return batch.position >= end;
  }));
  CHECK(values == Lines{"kept"});
}

TEST_CASE("An open transaction keeps a partition from seeming read to its end, and a replay stops before it") {
  Live live;
  live.write_and_wait("open");
  const auto reader = live.log.input(live.topic).open({});
  std::optional<EndProbe> probe;
  REQUIRE(eventually([&] { return (probe = reader->probe_end()).has_value(); }));
  CHECK(probe->end_offset == 1);
  CHECK(reader->read(10).position == 0);
  CHECK(live.cluster.read(live.topic).empty());
}

TEST_CASE("Keys, null and empty values, headers and timestamps are written as Kafka needs them") {
  Cluster cluster;
  const std::string topic = cluster.create("topic", 12);
  kafka::KafkaLog log(cluster.settings, cluster.admin, cluster.name("app"), 60s);
  const std::vector<Header> headers{{"trace", "abc"}, {"null", std::nullopt}, {"empty", ""}};
  const Time before = SystemClock().now();
  log.output(topic).write({.key = "21", .value = "", .time = Time(-5ms), .headers = headers});
  log.output(topic).write({.key = "abc", .time = before + 24h});
  log.output(topic).write({.key = "foobar", .value = "v", .time = Time(77ms)});
  log.commit(std::vector<InputOffset>{{topic, 0, 0}});

  std::vector<Cluster::Message> read;
  REQUIRE(eventually([&] { return (read = cluster.read(topic)).size() == 3; }));
  for (const Cluster::Message& message : read) CHECK(message.partition == partition_for(*message.key, 12));
  CHECK(read[0].value == "");
  CHECK(read[0].timestamp == Time(1ms));
  CHECK(read[0].headers == decltype(read[0].headers){{"trace", "abc"}, {"null", std::nullopt}, {"empty", ""}});
  CHECK(read[1].value == std::nullopt);
  CHECK(read[1].timestamp >= before);
  CHECK(read[1].timestamp <= SystemClock().now());
  CHECK(read[2].timestamp == Time(77ms));
}

TEST_CASE("A record too large for the broker is an error that names the topic and the settings") {
  Live live;
  CHECK_THROWS_WITH(live.write(std::string(2'000'000, 'x')),
                    ContainsSubstring(live.topic) && ContainsSubstring("max.message.bytes"));
}

TEST_CASE("An offset that retention has removed is an error, not a silent skip") {
  Live live;
  live.cluster.produce(live.topic, {{.value = "a"}, {.value = "b"}});
  live.cluster.admin.purge({{{live.topic, 0}, 2}});
  REQUIRE(eventually([&] { return live.cluster.admin.offset({live.topic, 0}, kafka::Admin::End::first) == 2; }));
  CHECK(live.cluster.read(live.topic).empty());
  const auto reader = live.log.input(live.topic).open({.offset = 1});
  CHECK_THROWS_WITH(eventually([&] { return !reader->read(1).records.empty(); }),
                    ContainsSubstring("no longer has offset 1"));
}

TEST_CASE("A second worker of one application fences the first") {
  Live live;
  live.write_and_wait("zombie");
  const kafka::KafkaLog second(live.cluster.settings, live.cluster.admin, live.cluster.name("app"), 60s);
  CHECK_THROWS_WITH(live.commit(), ContainsSubstring("Another worker"));
  CHECK(live.cluster.read(live.topic).empty());
}

TEST_CASE("A record larger than the producer's queue is an error, not an endless wait") {
  Cluster cluster;
  cluster.settings.properties["queue.buffering.max.kbytes"] = "1";
  CHECK_THROWS_WITH(cluster.produce(cluster.create("topic", 1), {{.value = std::string(2000, 'x')}}),
                    ContainsSubstring("queue.buffering.max.kbytes"));
}

TEST_CASE("Partitions that are added to a topic while it is read are noticed") {
  Cluster cluster;

  const std::string topic = cluster.create("topic", 1);
  kafka::Consumer consumer(cluster.settings, cluster.admin, kafka::Consumer::Until::stopped);
  const auto reader = consumer.topic(topic).open({});
  consumer.check_partitions();

  const kafka::Client client(RD_KAFKA_PRODUCER, cluster.settings, {}, {});
  const kafka::Queue answers(rd_kafka_queue_new(client.get()));
  std::array<char, 256> why{};
  rd_kafka_NewPartitions_t* more = rd_kafka_NewPartitions_new(topic.c_str(), 2, why.data(), why.size());
  rd_kafka_CreatePartitions(client.get(), &more, 1, nullptr, answers.get());
  rd_kafka_NewPartitions_destroy(more);
  REQUIRE(kafka::Event(rd_kafka_queue_poll(answers.get(), 30'000)));
  CHECK_THROWS_WITH(eventually([&] { return consumer.check_partitions(), false; }),
                    ContainsSubstring("has gained partitions"));
}
