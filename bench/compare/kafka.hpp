#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <librdkafka/rdkafka.h>

namespace compare {

/// The default number of partitions of a topic.
inline constexpr int partitions = 4;

template <auto destroy>
struct Destroy {
  void operator()(auto* handle) const { destroy(handle); }
};

template <class Handle, auto destroy>
using Owned = std::unique_ptr<Handle, Destroy<destroy>>;

using Client = Owned<rd_kafka_t, rd_kafka_destroy>;
using Config = Owned<rd_kafka_conf_t, rd_kafka_conf_destroy>;
using Message = Owned<rd_kafka_message_t, rd_kafka_message_destroy>;
using PartitionList = Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;
using Queue = Owned<rd_kafka_queue_t, rd_kafka_queue_destroy>;

Config make_config(const std::string& brokers, std::initializer_list<std::pair<const char*, const char*>> settings);
/// Returns the settings for a `Writer` of large inputs, which sends batches of 64 KiB.
Config bulk_config(const std::string& brokers);
Client make_client(rd_kafka_type_t type, Config config);

/// Returns a consumer that reads the topic's committed records from the start. The consumer reports the end of each
/// partition as a message. `wait` is how long the broker holds a fetch that has no records.
Client read_topic(const std::string& brokers, const std::string& topic,
                  std::chrono::milliseconds wait = std::chrono::milliseconds(100));

/// Creates a topic that keeps its records however old their timestamps are.
void create_topic(const std::string& brokers, const std::string& topic, int partition_count = partitions);

/// Writes to one topic, and throws once a record has failed.
class Writer {
 public:
  Writer(Config config, const std::string& topic);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  void write(std::string_view key, std::string_view value, std::int64_t timestamp,
             int partition = RD_KAFKA_PARTITION_UA);

  /// Waits until the broker has acknowledged every record.
  void finish();

 private:
  std::string action_;
  rd_kafka_resp_err_t failure_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  Client producer_;
  Owned<rd_kafka_topic_t, rd_kafka_topic_destroy> topic_;
};

/// Creates a topic, and a writer that partitions it by key as Java's producer would.
Writer create_input(const std::string& brokers, const std::string& topic, int partition_count = partitions);

/// Throws "could not ACTION: cause" unless the code is a success.
void require(rd_kafka_resp_err_t code, std::string_view action);

inline std::string_view key_of(const rd_kafka_message_t& message) {
  return {static_cast<const char*>(message.key), message.key_len};
}

inline bool is_delete(const rd_kafka_message_t& message) { return message.payload == nullptr; }

inline std::string_view value_of(const rd_kafka_message_t& message) {
  return {static_cast<const char*>(message.payload), message.len};
}

}  // namespace compare
