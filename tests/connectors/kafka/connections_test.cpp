#include <catch2/catch_test_macros.hpp>

#include <millrace/connectors/kafka/client/client.hpp>
#include <millrace/connectors/kafka/client/connections.hpp>

#include "support/cluster.hpp"
#include "support/partition_readings.hpp"
#include "support/process.hpp"

namespace kafka = millrace::detail::kafka;

TEST_CASE("A client's idle connection can be ended, and the client goes on") {
  const Cluster cluster;
  const kafka::Client client(RD_KAFKA_PRODUCER, cluster.settings, {}, {});
  const auto is_answered = [&] {
    const kafka::Queue answers(rd_kafka_queue_new(client.get()));
    rd_kafka_DescribeCluster(client.get(), nullptr, answers.get());
    return rd_kafka_event_error(kafka::Event(rd_kafka_queue_poll(answers.get(), -1)).get()) == 0;
  };
  REQUIRE(is_answered());
  client.poll();
  REQUIRE(client.outages() == 0);

  CHECK(eventually([&] {
    kafka::Connections::of_process().shut_down_idle_one_of(client);
    client.poll();
    return client.outages() > 0;
  }));
  CHECK(eventually(is_answered));
}

TEST_CASE("A client that librdkafka cannot close is left behind") {
  const CapturedLog log;
  Cluster cluster;
  const std::string name = cluster.create("topic", 1);
  cluster.produce(name, {{.value = "a"}});
  const int threads = rd_kafka_thread_cnt();

  // A record refers to its broker, so holding one has the effect of a reference that librdkafka has leaked.
  kafka::Owned<rd_kafka_message_t, rd_kafka_message_destroy> held;
  std::weak_ptr<int> kept;
  {
    kafka::Client client(RD_KAFKA_CONSUMER, cluster.settings, {}, {});
    const auto buffer = std::make_shared<int>();
    client.keep_until_closed(buffer);
    kept = buffer;
    const kafka::TopicHandle topic = client.topic(name);
    REQUIRE(rd_kafka_consume_start(topic.get(), 0, RD_KAFKA_OFFSET_BEGINNING) == 0);
    held.reset(rd_kafka_consume(topic.get(), 0, 60'000));
    REQUIRE(held);
    REQUIRE(held->err == RD_KAFKA_RESP_ERR_NO_ERROR);
    REQUIRE(rd_kafka_consume_stop(topic.get(), 0) == 0);
  }
  CHECK(log.has("did not close"));
  CHECK_FALSE(kept.expired());
  held.reset();
  CHECK(eventually([&] { return kept.expired(); }));
  CHECK(eventually([&] { return rd_kafka_thread_cnt() <= threads; }));
}
