#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace millrace::detail {

using Properties = std::map<std::string, std::string>;

/// How to reach a cluster.
struct KafkaSettings {
  std::string brokers;
  std::string client_id = "millrace";
  /// librdkafka's own settings, from `-X`. They may hold secrets, and their values are never logged.
  Properties properties;
};

/// A topic to create, or to hold an existing one to.
struct TopicSpec {
  std::string name;
  std::int32_t partitions = 1;
  /// Without it, the broker's default.
  std::optional<std::int32_t> replication;
  Properties config;
};

}  // namespace millrace::detail
