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

/// The limits of one consumer's fetches.
struct FetchLimits {
  /// The memory for all that the consumer has fetched or decompressed.
  std::size_t total_bytes = std::size_t{64} << 20;
  /// librdkafka has no limit for a whole consumer, so it is given this share for each partition instead.
  std::size_t partition_bytes = std::size_t{8} << 20;
  /// The batch fetcher refuses a batch that is larger than this, before or after decompression.
  std::size_t largest_batch = std::size_t{128} << 20;
  /// How long a broker may hold a fetch for which it has no records. If it is not set, the fetcher chooses.
  std::optional<Duration> longest_wait;
};

/// The choices of `--fetcher`.
enum class FetcherKind { batch, librdkafka };

/// How to reach a cluster.
struct KafkaSettings {
  std::string brokers;
  std::string client_id = "millrace";
  /// librdkafka's own settings, from `-X`. They may hold secrets, and their values are never logged.
  Properties properties;
  std::function<OAuthToken()> oauth_token;
  FetcherKind fetcher = FetcherKind::batch;
  /// These keep the consumers of inputs and of changelogs within the memory budget.
  FetchLimits fetch_limits;
  FetchLimits restore_limits;
  /// Defaults for the producer's queue, which keep it within the memory budget.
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
