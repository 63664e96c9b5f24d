#include "chaos/reader.hpp"

#include <stdexcept>

namespace chaos {
namespace {

std::string text_of(const void* bytes, std::size_t size) {
  return bytes == nullptr ? "(null)" : std::string(static_cast<const char*>(bytes), size);
}

PlainClient reading_client(const std::string& brokers, const std::string& group, ClientSettings settings) {
  settings.insert({{"group.id", group},
                   {"isolation.level", "read_committed"},
                   {"enable.auto.commit", "false"},
                   {"enable.partition.eof", "true"},
                   {"auto.offset.reset", "error"},
                   {"fetch.wait.max.ms", "100"}});
  return plain_client(RD_KAFKA_CONSUMER, brokers, std::move(settings));
}

}  // namespace

Reader::Reader(const std::string& brokers, std::string prefix, ClientSettings settings,
               std::span<const char* const> topics)
    : client_(reading_client(brokers, prefix + "reader", std::move(settings))),
      partitions_(rd_kafka_topic_partition_list_new(0), &rd_kafka_topic_partition_list_destroy),
      prefix_(std::move(prefix)) {
  for (const char* topic : topics) {
    rd_kafka_topic_partition_list_add(partitions_.get(), (prefix_ + topic).c_str(), 0)->offset = 0;
  }
  require_success(rd_kafka_assign(client_.get(), partitions_.get()), "read the outputs");
}

void Reader::pause() { require_success(rd_kafka_pause_partitions(client_.get(), partitions_.get()), "pause"); }
void Reader::resume() { require_success(rd_kafka_resume_partitions(client_.get(), partitions_.get()), "resume"); }

void Reader::poll() {
  using Message = std::unique_ptr<rd_kafka_message_t, decltype(&rd_kafka_message_destroy)>;
  while (const Message message{rd_kafka_consumer_poll(client_.get(), 0), &rd_kafka_message_destroy}) {
    if (message->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
      throw std::runtime_error(std::string("cannot read the outputs: ") + rd_kafka_message_errstr(message.get()));
    }
    // The client recovers from other errors by itself. If it does not, the reader never reaches the end and the test
    // fails.
    if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR && message->err != RD_KAFKA_RESP_ERR__PARTITION_EOF) continue;
    const std::string topic = rd_kafka_topic_name(message->rkt) + prefix_.size();
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      ends_[topic] = message->offset;
      continue;
    }
    std::string value = text_of(message->payload, message->len);
    if (const std::size_t origin = value.find(prefix_); origin != std::string::npos)
      value.erase(origin, prefix_.size());
    seen_.push_back({topic, text_of(message->key, message->key_len), std::move(value)});
  }
}

bool Reader::has_reached(const std::string& topic, std::int64_t offset) const {
  return ends_.contains(topic) && ends_.at(topic) >= offset;
}

}  // namespace chaos
