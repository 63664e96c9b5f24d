#include <catch2/catch_test_macros.hpp>

#include <millrace/connectors/kafka/client/client.hpp>
#include <millrace/connectors/kafka/client/connections.hpp>

#include "support/cluster.hpp"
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
