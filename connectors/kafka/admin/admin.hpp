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
  /// Of the partition that has the fewest replicas.
  std::int32_t replication = 0;
  /// Some brokers give all their topics an id of zeros.
  bool has_own_id = true;
};

using Descriptions = std::map<std::string, TopicDescription>;

/// The cluster has not answered in time, but may later.
class NoAnswer : public SystemFault {
 public:
  using SystemFault::SystemFault;
};

struct GroupMember {
  std::string client_id;
  std::string host;
  /// Empty unless it is a static member.
  std::string instance_id;
};

/// Questions to a cluster, on a connection of their own. Calls that wait for their answers are safe from any thread.
/// They retry what may pass, throw `NoAnswer` after ten seconds, and throw `SystemFault` for a refusal.
class Admin {
 public:
  enum class End {
    first,
    /// Where a `read_committed` reader ends for now.
    stable,
    /// Beyond the records of open transactions too.
    high,
  };

  /// Throws `NoAnswer` if no broker answers.
  explicit Admin(const KafkaSettings& settings);
  ~Admin();

  /// All that this client may see, with their numbers of partitions.
  [[nodiscard]] std::map<std::string, std::int32_t> topics();

  /// Nothing if there is no such topic.
  [[nodiscard]] std::optional<TopicDescription> describe(const std::string& topic);
  /// Asks about topics that must exist, and returns a call that waits for the answer.
  [[nodiscard]] std::function<Descriptions()> begin_describing(const std::vector<std::string>& topics);
  /// Asks without waiting, and returns what has come in answer to earlier calls.
  [[nodiscard]] Descriptions describe_later(const std::vector<std::string>& topics);
  /// With `own_only`, just what is set on the topic itself.
  [[nodiscard]] Properties config(const std::string& topic, bool own_only = false);
  /// Like `config`, but returns no settings if the broker refuses. A client may use a topic without having permission
  /// to describe its settings.
  [[nodiscard]] Properties config_if_allowed(const std::string& topic);

  /// Creates the topic unless it is there, and waits until it can be used.
  TopicDescription create(const TopicSpec& spec);
  /// Deletes those of the topics that exist, and waits until they are gone.
  void remove(const std::vector<std::string>& topics);

  [[nodiscard]] std::vector<GroupMember> members(const std::string& group);
  /// Deletes the group with its offsets. The broker refuses if it has members.
  void remove_group(const std::string& group);

  [[nodiscard]] std::int64_t offset(const TopicPartition& partition, End end);

  /// The same for many partitions in one request.
  [[nodiscard]] Offsets offsets(const std::vector<TopicPartition>& partitions, End end);

  /// For each, the first offset whose Kafka timestamp is at or after `time`; the stable end if there is none.
  [[nodiscard]] Offsets offsets_at(const std::vector<TopicPartition>& partitions, Time time);

  /// Gives the answer once it has come, and is not called after that. It must not outlive the admin.
  using PendingOffsets = std::function<std::optional<Offsets>()>;
  /// Asks without waiting. The answer lacks the partitions that could not be asked.
  [[nodiscard]] PendingOffsets ask_high_ends(const std::vector<TopicPartition>& partitions);

  /// Asks, without waiting, that all records below the offsets be deleted. A failure is logged.
  void purge(const Offsets& below);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace millrace::detail::kafka
