#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <millrace/connectors/kafka/client/kafka_settings.hpp>
#include <millrace/core/error.hpp>
#include <millrace/core/time.hpp>

namespace millrace::detail::kafka {

using TopicPartition = std::pair<std::string, std::int32_t>;
using Offsets = std::map<TopicPartition, std::int64_t>;

struct TopicDescription {
  std::string id;
  std::int32_t partitions = 0;
  /// The number of replicas of the partition that has the fewest.
  std::int32_t replication = 0;
  /// False if the id is all zeros, which some brokers report for every topic.
  bool has_own_id = true;
};

using Descriptions = std::map<std::string, TopicDescription>;

/// The cluster has not answered in time. The same request may succeed later.
class NoAnswer : public SystemFault {
 public:
  using SystemFault::SystemFault;
};

struct GroupMember {
  std::string client_id;
  std::string host;
  /// Empty unless the member is static.
  std::string instance_id;
};

/// librdkafka's admin calls are asynchronous, and fail whenever a broker or a leader changes. This class turns them
/// into ordinary calls that retry, on a client of its own.
///
/// The calls that wait for an answer are safe from any thread. They retry errors that may be temporary, throw
/// `NoAnswer` after ten seconds, and throw `SystemFault` if the broker refuses the request.
class Admin {
 public:
  enum class End {
    first,
    /// The last stable offset, where a `read_committed` reader ends for now.
    stable,
    /// The high watermark, which also lies past the records of open transactions.
    high,
  };

  /// Throws `NoAnswer` if no broker answers.
  explicit Admin(const KafkaSettings& settings);
  ~Admin();

  /// The topics that this client may see, each with its number of partitions.
  [[nodiscard]] std::map<std::string, std::int32_t> topics();

  /// Returns nothing if the topic does not exist.
  [[nodiscard]] std::optional<TopicDescription> describe(const std::string& topic);
  /// Sends a request to describe topics that must exist, and returns a function that waits for the answer.
  [[nodiscard]] std::function<Descriptions()> begin_describing(const std::vector<std::string>& topics);
  /// Sends a request to describe the topics without waiting, and returns the answers to earlier calls that have
  /// arrived.
  [[nodiscard]] Descriptions describe_later(const std::vector<std::string>& topics);
  /// Returns the topic's settings. With `own_only`, it leaves out those that are inherited from the broker.
  [[nodiscard]] Properties config(const std::string& topic, bool own_only = false);
  /// Like `config`, but returns no settings if the broker refuses. A client may use a topic without having permission
  /// to describe its settings.
  [[nodiscard]] Properties config_if_allowed(const std::string& topic);

  /// Creates the topic unless it exists, and waits until it can be used.
  TopicDescription create(const TopicSpec& spec);
  /// Deletes those of the topics that exist, and waits until they are gone.
  void remove(const std::vector<std::string>& topics);

  [[nodiscard]] std::vector<GroupMember> members(const std::string& group);
  /// Deletes the group and its offsets. The broker refuses if the group has members.
  void remove_group(const std::string& group);

  [[nodiscard]] std::int64_t offset(const TopicPartition& partition, End end);

  /// Like `offset`, for many partitions in one request.
  [[nodiscard]] Offsets offsets(const std::vector<TopicPartition>& partitions, End end);

  /// For each partition, returns the first offset whose Kafka timestamp is at or after `time`, or the stable end if
  /// there is no such record.
  [[nodiscard]] Offsets offsets_at(const std::vector<TopicPartition>& partitions, Time time);

  /// Returns nothing until the answer has arrived, and then the answer. Do not call it after that. It must not outlive
  /// the admin.
  using PendingOffsets = std::function<std::optional<Offsets>()>;
  /// Requests the partitions' high watermarks without waiting. The answer leaves out partitions whose request failed.
  [[nodiscard]] PendingOffsets ask_high_ends(const std::vector<TopicPartition>& partitions);

  /// Asks the brokers to delete all records below these offsets, without waiting. A later call logs any failure that is
  /// not temporary.
  void purge(const Offsets& below);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace millrace::detail::kafka
