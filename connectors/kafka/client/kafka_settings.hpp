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
  /// Set in workers, and null elsewhere. With a monitor, failed brokers are logged once by the monitor and not by each
  /// client.
  std::shared_ptr<const kafka::BrokerMonitor> monitor;
};

/// Where an application starts to read a source for which it has no state.
struct StartFrom {
  enum class Kind { earliest, latest, time, group };
  Kind kind = Kind::earliest;
  Time time;
  std::string group;
};

/// Describes a topic to create, or what an existing topic is checked against.
struct TopicSpec {
  std::string name;
  std::int32_t partitions = 1;
  /// If this is not set, the broker's default applies.
  std::optional<std::int32_t> replication;
  Properties config;
  /// Settings that `create_topic` adds to `config`, unless the broker refuses them.
  Properties tuning;
};

}  // namespace millrace::detail
