#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/connectors/kafka/client/client.hpp>
#include <millrace/engine/io/partitioner.hpp>
#include <millrace/engine/recovery/replica.hpp>

#include "connectors/kafka/joined_member.hpp"

using namespace millrace;
using namespace millrace::detail;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("A restore reaches the end of a changelog that ends in markers and aborted records") {
  Copier app;
  Seated worker(app, "a");
  worker.win(1);
  worker.write(app.changelog(), "kept");
  worker.commit(1);
  // The producer's marker comes before its first record.
  CHECK(worker.log.written(app.changelog(), 0).end == 2);
  worker.write_and_wait(app.changelog(), "aborted");
  worker.log.abort();
  worker.settle();
  const RestoreOffsets restore_offsets = worker.restore_offsets();
  CHECK(restore_offsets.inputs.front().group_offset == 1);
  CHECK(restore_offsets.changelog.end >= 3);

  const auto reader = worker.log.changelogs().read(app.changelog(), 0, 0);
  Lines values;
  CHECK(eventually([&] {
    const Batch batch = reader->read(10);
    for (const RawRecord& record : batch.records)
      values.emplace_back(is_producer_marker(*record.key) ? "marker" : *record.value);
    return batch.position >= restore_offsets.changelog.end;
  }));
  CHECK(values == Lines{"marker", "kept"});

  // The same producer can be used after an abort.
  worker.write(app.out, "after");
  worker.commit(2);
  CHECK(eventually([&] { return app.cluster.values(app.out) == Lines{"after"}; }));
}

TEST_CASE("A changelog that is empty, and starts above 0, needs no reading") {
  Copier app;
  app.cluster.admin.remove({app.changelog()});
  app.cluster.admin.create({app.changelog(), 1});
  app.cluster.produce(app.changelog(), {{.key = "key", .value = "gone"}});
  app.cluster.admin.purge({{{app.changelog(), 0}, 1}});
  Seated worker(app, "a");
  REQUIRE(eventually([&] { return worker.restore_offsets().changelog.begin == 1; }));
  MemoryBackends backends;
  const SystemClock clock;
  Replica replica({&worker.log.changelogs(), backends, clock}, app.plan.subtopologies().front(), 0);
  CHECK(eventually([&] { return replica.step(), replica.restored(); }));
}

TEST_CASE("An open transaction counts toward a partition's end, and a replay stops before it") {
  Copier app;
  Seated worker(app, "a");
  worker.write_and_wait(app.changelog(), "open");
  CHECK(worker.restore_offsets().changelog.end == 2);
  const auto reader = worker.log.topics().input(app.changelog()).open({});
  std::optional<EndProbe> probe;
  REQUIRE(eventually([&] { return (probe = reader->probe_end()).has_value(); }));
  CHECK(probe->end_offset == 2);
  CHECK(reader->read(10).position == 0);
  CHECK(app.cluster.read(app.changelog()).empty());
}

TEST_CASE("Keys, null and empty values, headers and timestamps are written as Kafka needs them") {
  Copier app(1, 12);
  Seated worker(app, "a");
  worker.win(1);
  OutputTopic& out = worker.log.topics().output(app.out);
  const std::vector<Header> headers{{"trace", "abc"}, {"null", std::nullopt}, {"empty", ""}};
  const Time before = SystemClock().now();
  out.write({.key = "21", .value = "", .time = Time(-5ms), .headers = headers});
  out.write({.key = "abc", .time = before + 24h});
  out.write({.key = "foobar", .value = "v", .time = Time(77ms)});
  worker.commit();

  std::vector<Cluster::Message> read;
  REQUIRE(eventually([&] { return (read = app.cluster.read(app.out)).size() == 3; }));
  for (const Cluster::Message& message : read) CHECK(message.partition == partition_for(*message.key, 12));
  CHECK(read[0].value == "");
  CHECK(read[0].timestamp == Time(1ms));
  CHECK(read[0].headers == decltype(read[0].headers){{"trace", "abc"}, {"null", std::nullopt}, {"empty", ""}});
  CHECK(read[1].value == std::nullopt);
  CHECK(read[1].timestamp >= before);
  CHECK(read[1].timestamp <= SystemClock().now());
  CHECK(read[2].timestamp == Time(77ms));
}

TEST_CASE("A record too large for its topic is refused as it is written, and a topic's higher limit is enough") {
  Copier app;
  Seated worker(app, "a");
  CHECK_THROWS_WITH(worker.write(app.out, std::string(2'000'000, 'x')),
                    ContainsSubstring(app.out) && ContainsSubstring("max.message.bytes"));

  app.cluster.admin.remove({app.out});
  app.cluster.admin.create({app.out, 1, {}, {{"max.message.bytes", "3000000"}}});
  Seated next(app, "a");
  next.win(1);
  next.write(app.out, std::string(2'000'000, 'x'));
  next.commit();
  CHECK(eventually([&] { return app.cluster.read(app.out).size() == 1; }));

  app.cluster.settings.properties["message.max.bytes"] = "1500000";
  Seated narrow(app, "a");
  const std::string large(2'000'000, 'x');
  CHECK_THROWS_WITH(narrow.log.topics().output(app.out).check({.value = large}),
                    ContainsSubstring("-X message.max.bytes"));
}

TEST_CASE("An offset that retention has removed is an error, not a silent skip") {
  Cluster cluster;
  const std::string topic = cluster.create("topic", 1);
  cluster.produce(topic, {{.value = "a"}, {.value = "b"}});
  cluster.admin.purge({{{topic, 0}, 2}});
  REQUIRE(eventually([&] { return cluster.admin.offset({topic, 0}, kafka::Admin::End::first) == 2; }));
  CHECK(cluster.read(topic).empty());
  kafka::Consumer consumer(cluster.settings, cluster.admin, kafka::Consumer::Until::stopped);
  const auto reader = consumer.topic(topic).open({.offset = 1});
  CHECK_THROWS_AS(eventually([&] { return !reader->read(1).records.empty(); }), OffsetsLost);
}

TEST_CASE("A record larger than the producer's queue is an error, not an endless wait") {
  Cluster cluster;
  cluster.settings.properties["queue.buffering.max.kbytes"] = "1";
  CHECK_THROWS_WITH(cluster.produce(cluster.create("topic", 1), {{.value = std::string(2000, 'x')}}),
                    ContainsSubstring("queue.buffering.max.kbytes"));
}

TEST_CASE("No commit follows once an input has gained partitions") {
  Copier app;
  Seated worker(app, "worker");
  worker.win(1);
  worker.commit();

  const std::string& topic = app.in;
  const kafka::Client client(RD_KAFKA_PRODUCER, app.cluster.settings, {}, {});
  const kafka::Queue answers(rd_kafka_queue_new(client.get()));
  std::array<char, 256> why{};
  rd_kafka_NewPartitions_t* more = rd_kafka_NewPartitions_new(topic.c_str(), 2, why.data(), why.size());
  rd_kafka_CreatePartitions(client.get(), &more, 1, nullptr, answers.get());
  rd_kafka_NewPartitions_destroy(more);
  REQUIRE(kafka::Event(rd_kafka_queue_poll(answers.get(), 30'000)));
  REQUIRE(eventually([&] { return app.cluster.admin.describe(topic).value().partitions == 2; }));
  CHECK_THROWS_WITH(worker.commit(), ContainsSubstring("has gained partitions"));
}

TEST_CASE("Consumers that share an admin each get the answers to their own questions about ends") {
  Cluster cluster;
  kafka::Consumer first(cluster.settings, cluster.admin, kafka::Consumer::Until::stopped);
  kafka::Consumer second(cluster.settings, cluster.admin, kafka::Consumer::Until::stopped);
  const std::string filled = cluster.create("filled", 1);
  cluster.produce(filled, {{.value = "one"}});
  const auto early = first.topic(filled).open({});
  const auto late = second.topic(cluster.create("empty", 1)).open({});

  // The second call sends the request. Its response then waits while the other consumer makes its own request.
  for (int call = 0; call < 2; ++call) CHECK_FALSE(early->probe_end());
  REQUIRE(eventually([&] { return late->probe_end().has_value(); }));
  CHECK(late->probe_end().value().end_offset == 0);
  REQUIRE(eventually([&] { return early->probe_end().has_value(); }));
  CHECK(early->probe_end().value().end_offset == 1);
}
