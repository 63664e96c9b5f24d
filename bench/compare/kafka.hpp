#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <librdkafka/rdkafka.h>

namespace compare {

/// Every topic of the comparison has this many.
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
using Queue = Owned<rd_kafka_queue_t, rd_kafka_queue_destroy>;

Config make_config(const std::string& brokers, std::initializer_list<std::pair<const char*, const char*>> settings);
Client make_client(rd_kafka_type_t type, Config config);

/// A consumer of the topic's committed records, from the start. It reports each partition's end as a message.
Client read_topic(const std::string& brokers, const std::string& topic);

/// Creates a topic that keeps its records however old their timestamps are.
void create_topic(const std::string& brokers, const std::string& topic);

/// Throws "could not ACTION: cause" unless the code is a success.
void require(rd_kafka_resp_err_t code, std::string_view action);

inline std::string_view key_of(const rd_kafka_message_t& message) {
  return {static_cast<const char*>(message.key), message.key_len};
}

inline std::string_view value_of(const rd_kafka_message_t& message) {
  return {static_cast<const char*>(message.payload), message.len};
}

}  // namespace compare
