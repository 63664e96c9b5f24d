#pragma once

#include <span>
#include <vector>

#include "chaos/verdict.hpp"
#include "support/plain_client.hpp"

namespace chaos {

/// A `read_committed` reader of the program's outputs, which have one partition each. It takes `prefix` off
/// the names of topics.
class Reader {
 public:
  /// `settings` are added to those of its client.
  Reader(const std::string& brokers, std::string prefix, ClientSettings settings, std::span<const char* const> topics);

  /// Takes in what has come, without waiting.
  void poll();
  /// Around a restart of the broker, for the reason that `FetchController` gives.
  void pause();
  void resume();
  /// Whether it has read or passed over everything below that offset.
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
