#include "kafka.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <thread>

#include <fmt/format.h>

namespace compare {

using ErrorText = std::array<char, 512>;

void require(rd_kafka_resp_err_t code, std::string_view action) {
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
    throw std::runtime_error(fmt::format("could not {}: {}", action, rd_kafka_err2str(code)));
  }
}

Config make_config(const std::string& brokers, std::initializer_list<std::pair<const char*, const char*>> settings) {
  Config config(rd_kafka_conf_new());
  const auto set = [&](const char* name, const char* value) {
    ErrorText error{};
    if (rd_kafka_conf_set(config.get(), name, value, error.data(), error.size()) != RD_KAFKA_CONF_OK) {
      throw std::runtime_error(fmt::format("could not set {}: {}", name, error.data()));
    }
  };
  set("bootstrap.servers", brokers.c_str());
  set("log_level", "3");
  for (const auto& [name, value] : settings) set(name, value);
  return config;
}

Config bulk_config(const std::string& brokers) {
  return make_config(brokers, {{"compression.type", "lz4"},
                               {"enable.idempotence", "true"},
                               {"batch.size", "65536"},
                               {"linger.ms", "20"},
                               {"message.timeout.ms", "60000"},
                               {"delivery.report.only.error", "true"}});
}

Client make_client(rd_kafka_type_t type, Config config) {
  ErrorText error{};
  Client client(rd_kafka_new(type, config.get(), error.data(), error.size()));
  if (!client) throw std::runtime_error(fmt::format("could not make a Kafka client: {}", error.data()));
  std::ignore = config.release();  // The client owns it now.
  return client;
}

Client read_topic(const std::string& brokers, const std::string& topic, std::chrono::milliseconds wait) {
  const std::string wait_ms = std::to_string(wait.count());
  auto consumer = make_client(RD_KAFKA_CONSUMER, make_config(brokers, {{"group.id", "compare"},
                                                                       {"enable.auto.commit", "false"},
                                                                       {"enable.auto.offset.store", "false"},
                                                                       {"enable.partition.eof", "true"},
                                                                       {"isolation.level", "read_committed"},
                                                                       {"check.crcs", "true"},
                                                                       {"fetch.wait.max.ms", wait_ms.c_str()},
                                                                       {"fetch.queue.backoff.ms", "10"}}));
  const PartitionList assignment(rd_kafka_topic_partition_list_new(partitions));
  for (int partition = 0; partition < partitions; ++partition) {
    rd_kafka_topic_partition_list_add(assignment.get(), topic.c_str(), partition)->offset = RD_KAFKA_OFFSET_BEGINNING;
  }
  require(rd_kafka_assign(consumer.get(), assignment.get()), "read " + topic);
  return consumer;
}

void create_topic(const std::string& brokers, const std::string& topic, int partition_count) {
  const auto action = fmt::format("create the topic {} on {}", topic, brokers);
  const auto admin = make_client(RD_KAFKA_PRODUCER, make_config(brokers, {{"socket.timeout.ms", "15000"}}));
  const Queue replies(rd_kafka_queue_new(admin.get()));
  const Owned<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> request(
      rd_kafka_NewTopic_new(topic.c_str(), partition_count, 1, nullptr, 0));
  require(rd_kafka_NewTopic_set_config(request.get(), "retention.ms", "-1"), action);

  std::array requests{request.get()};
  rd_kafka_CreateTopics(admin.get(), requests.data(), requests.size(), nullptr, replies.get());
  const Owned<rd_kafka_event_t, rd_kafka_event_destroy> reply(rd_kafka_queue_poll(replies.get(), -1));
  require(rd_kafka_event_error(reply.get()), action);
  std::size_t count = 0;
  const auto* results = rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(reply.get()), &count);
  require(rd_kafka_topic_result_error(results[0]), action);

  // The controller confirms the topic before the broker knows of it, and an engine could start in between. So wait
  // until the broker's metadata lists the topic.
  for (int attempt = 0; attempt < 1000; ++attempt) {
    const rd_kafka_metadata_t* answer = nullptr;
    require(rd_kafka_metadata(admin.get(), 1, nullptr, &answer, 15'000), action);
    const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> known(answer);
    const auto is_it = [&](const rd_kafka_metadata_topic_t& each) { return each.topic == topic; };
    if (std::any_of(known->topics, known->topics + known->topic_cnt, is_it)) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  require(RD_KAFKA_RESP_ERR__TIMED_OUT, action);
}

Writer::Writer(Config config, const std::string& topic) : action_("write to " + topic) {
  rd_kafka_conf_set_opaque(config.get(), &failure_);
  rd_kafka_conf_set_dr_msg_cb(config.get(), [](rd_kafka_t*, const rd_kafka_message_t* message, void* failure) {
    if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) *static_cast<rd_kafka_resp_err_t*>(failure) = message->err;
  });
  producer_ = make_client(RD_KAFKA_PRODUCER, std::move(config));
  topic_.reset(rd_kafka_topic_new(producer_.get(), topic.c_str(), nullptr));
}

void Writer::write(std::string_view key, std::string_view value, std::int64_t timestamp, int partition) {
  const auto send = [&] {
    return rd_kafka_producev(producer_.get(), RD_KAFKA_V_RKT(topic_.get()), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
                             RD_KAFKA_V_PARTITION(partition), RD_KAFKA_V_KEY(key.data(), key.size()),
                             RD_KAFKA_V_VALUE(const_cast<char*>(value.data()), value.size()),
                             RD_KAFKA_V_TIMESTAMP(timestamp), RD_KAFKA_V_END);
  };
  rd_kafka_resp_err_t outcome{};
  while ((outcome = send()) == RD_KAFKA_RESP_ERR__QUEUE_FULL) rd_kafka_poll(producer_.get(), 10);
  require(outcome, action_);
  require(failure_, action_);
}

Writer create_input(const std::string& brokers, const std::string& topic, int partition_count) {
  create_topic(brokers, topic, partition_count);
  return {make_config(brokers, {{"partitioner", "murmur2_random"},
                                {"compression.type", "lz4"},
                                {"enable.idempotence", "true"},
                                {"linger.ms", "50"},
                                {"message.timeout.ms", "60000"},
                                {"delivery.report.only.error", "true"}}),
          topic};
}

void Writer::finish() {
  require(rd_kafka_flush(producer_.get(), -1), action_);
  require(failure_, action_);
}

}  // namespace compare
