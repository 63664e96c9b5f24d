#pragma once

#include <span>
#include <vector>

#include "chaos/verdict.hpp"
#include "support/plain_client.hpp"

namespace chaos {

/// A `read_committed` reader of the program's outputs, which have one partition each. It removes `prefix` from the
/// names of topics.
class Reader {
 public:
  /// `settings` are added to the consumer's own settings.
  Reader(const std::string& brokers, std::string prefix, ClientSettings settings, std::span<const char* const> topics);

  /// Reads the records that have arrived, without waiting.
  void poll();
  /// Pause the reader while the broker restarts. librdkafka may crash if it fetches from a cluster that is just coming
  /// back (see connectors/kafka/fetch/).
  void pause();
  void resume();
  /// Whether the reader has read or skipped everything below this offset.
  [[nodiscard]] bool has_reached(const std::string& topic, std::int64_t offset) const;

  [[nodiscard]] const std::vector<Output>& seen() const { return seen_; }

 private:
  PlainClient client_;
  std::unique_ptr<rd_kafka_topic_partition_list_t, decltype(&rd_kafka_topic_partition_list_destroy)> partitions_;
  std::string prefix_;
  std::vector<Output> seen_;
  std::map<std::string, std::int64_t> ends_;
};

}  // namespace chaos
