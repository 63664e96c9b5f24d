#pragma once

#include <cstdint>
#include <string_view>

#include <librdkafka/rdkafka.h>

/// The default partitioners of Java's producer, of librdkafka and of Sarama.
enum class ClientPartitioner { murmur2, crc32, fnv1a };

/// Returns the key's partition as librdkafka computes it, so the answer is independent of the library under test.
inline std::int32_t partition_by(ClientPartitioner partitioner, std::string_view key, std::int32_t partitions) {
  const auto choose = partitioner == ClientPartitioner::murmur2 ? rd_kafka_msg_partitioner_murmur2
                      : partitioner == ClientPartitioner::crc32 ? rd_kafka_msg_partitioner_consistent
                                                                : rd_kafka_msg_partitioner_fnv1a;
  return choose(nullptr, key.data(), key.size(), partitions, nullptr, nullptr);
}
