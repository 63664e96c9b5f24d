#pragma once

#include <optional>
#include <string>
#include <vector>

#include <millrace/connectors/kafka/admin/admin.hpp>
#include <millrace/connectors/kafka/fetch/consumer.hpp>

/// Returns the address of the broker that `./run test` starts. Throws if MILLRACE_TEST_BROKERS is not set, so that no
/// test of Kafka can pass without a broker.
std::string test_brokers();

/// A test's connection to a real broker. It gives topics and groups names that no other test uses.
class Cluster {
 public:
  struct Message {
    std::optional<std::string> key;
    std::optional<std::string> value;
    std::optional<millrace::Time> timestamp;
    std::int32_t partition = 0;
    std::vector<std::pair<std::string, std::optional<std::string>>> headers;
  };

  explicit Cluster(const std::string& brokers = test_brokers());

  [[nodiscard]] std::string name(const std::string& base) const { return base + "-" + suffix_; }

  /// Creates a topic and returns its full name.
  std::string create(const std::string& base, std::int32_t partitions, millrace::detail::Properties config = {});
  void produce(const std::string& topic, const std::vector<Message>& messages) const;

  /// Returns all committed records, partition by partition.
  std::vector<Message> read(const std::string& topic);
  /// Returns the values of all committed records, sorted.
  std::vector<std::string> values(const std::string& topic);

  [[nodiscard]] std::optional<std::int64_t> group_offset(const std::string& group, const std::string& topic,
                                                         std::int32_t partition = 0) const;

  millrace::detail::KafkaSettings settings;
  millrace::detail::kafka::Admin admin;

 private:
  std::string suffix_;
};
