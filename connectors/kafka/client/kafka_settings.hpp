#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include <millrace/core/oauth_token.hpp>

namespace millrace::detail {

namespace kafka {
class BrokerMonitor;
}

using Properties = std::map<std::string, std::string>;

/// How to reach a cluster.
struct KafkaSettings {
  std::string brokers;
  std::string client_id = "millrace";
  /// librdkafka's own settings, from `-X`. They may hold secrets, and their values are never logged.
  Properties properties;
  std::function<OAuthToken()> oauth_token;
  /// Defaults for librdkafka's queues, which keep them within the memory budget.
  Properties fetch_queues;
  Properties restore_queues;
  Properties send_queue;
  /// A worker has one. It then speaks of brokers that fail, and the clients do not.
  std::shared_ptr<const kafka::BrokerMonitor> monitor;
};

/// Where an application starts to read a source for which it has no state.
struct StartFrom {
  enum class Kind { earliest, latest, time, group };
  Kind kind = Kind::earliest;
  Time time;
  std::string group;
};

/// A topic to create, or to hold an existing one to.
struct TopicSpec {
  std::string name;
  std::int32_t partitions = 1;
  /// Without it, the broker's default.
  std::optional<std::int32_t> replication;
  Properties config;
  /// Settings that `create_topic` adds to `config`, unless the broker refuses them.
  Properties tuning;
};

}  // namespace millrace::detail
