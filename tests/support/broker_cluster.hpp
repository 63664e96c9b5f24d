#pragma once

#include <deque>
#include <string>
#include <vector>

#include "support/kafka_node.hpp"
#include "support/proxy.hpp"

/// A controller and several brokers on loopback that belong to one test. They use the settings in
/// scripts/kafka/cluster.properties. Brokers are numbered from 1. A method throws if the cluster does not do what it
/// asks.
class BrokerCluster {
 public:
  enum class Proxies { none, one_per_broker };

  struct Partition {
    std::string topic;
    std::int32_t number = 0;
    /// The leader is -1 if the partition has none.
    int leader = -1;
    /// The first replica is the preferred leader.
    std::vector<int> replicas;
    std::vector<int> in_sync;
  };

  /// Starts the cluster, and waits until all brokers serve and the topics for offsets and transactions exist. Each of
  /// `settings` is `NAME=VALUE`.
  explicit BrokerCluster(int brokers = 3, const Lines& settings = {}, Proxies proxies = Proxies::none);

  [[nodiscard]] int size() const { return static_cast<int>(ports_.size()); }
  /// Returns the addresses of all brokers, separated by commas.
  [[nodiscard]] std::string address() const;
  [[nodiscard]] std::string address(int broker) const { return loopback(ports_.at(broker - 1)); }
  /// Returns the proxies' addresses. A client that bootstraps from them reaches every broker through that broker's
  /// proxy.
  [[nodiscard]] std::string proxied_address() const;
  [[nodiscard]] Proxy& proxy(int broker) { return proxies_.at(broker - 1); }
  /// Returns the log of all of a broker's runs. Number 0 is the controller.
  [[nodiscard]] std::string log(int broker) const { return nodes_.at(broker).log(); }

  /// Sends the signal and waits until the broker has ended.
  void stop(int broker, int signal) { nodes_.at(broker).stop(signal); }
  /// Sends the signal without waiting.
  void signal(int broker, int signal) { nodes_.at(broker).signal(signal); }
  /// Starts a stopped broker and waits until it serves. Its old session must expire first, 9 s after it was stopped.
  void start(int broker);
  /// Starts the broker, and leaves the waiting to `await_in_sync`.
  void launch(int broker) { nodes_.at(broker).launch(); }
  /// Empties a stopped broker's disk.
  void wipe(int broker) { nodes_.at(broker).wipe(); }

  /// Runs one of Kafka's own tools. `name` is the tool's class without the prefix `org.apache.kafka.tools.`.
  [[nodiscard]] Outcome tool(const std::string& name, const Lines& arguments) const;

  /// Returns the partitions of all topics, including Kafka's internal ones.
  [[nodiscard]] std::vector<Partition> partitions() const { return partitions_at(serving_address()); }
  [[nodiscard]] Partition partition(const std::string& topic, std::int32_t number = 0) const;
  [[nodiscard]] int group_coordinator(const std::string& group) const;
  [[nodiscard]] int transaction_coordinator(const std::string& transactional_id) const;

  /// Waits until every broker serves and every replica is in sync. No broker may be stopped or frozen.
  void await_in_sync();
  /// Gives these partitions the replicas that they list, and waits until those are in sync. A leader moves only if it
  /// loses its replica.
  void reassign(const std::vector<Partition>& wanted) const;
  /// Makes each partition's first replica its leader, if that replica is in sync. Returns how many leaders had to move.
  int elect_preferred_leaders() const;

 private:
  [[nodiscard]] static std::vector<Partition> partitions_at(const std::string& brokers);
  [[nodiscard]] std::string serving_address() const;
  [[nodiscard]] int coordinator(const std::string& topic, const std::string& key) const;
  void create_coordinators() const;

  std::vector<int> ports_;
  std::deque<Proxy> proxies_;
  /// The controller comes first.
  std::deque<KafkaNode> nodes_;
};
