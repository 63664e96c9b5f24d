#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include <millrace/connectors/kafka/admin/admin.hpp>

namespace millrace::detail::kafka {

class Client;

/// Reads a consumer group's offsets without joining it. Safe from any thread.
///
/// It has a consumer of its own, since librdkafka's admin call for this crashes on a client without a group when the
/// coordinator is not ready, as on a new cluster.
class GroupOffsets {
 public:
  enum class Kind {
    /// Waits until no transaction is about to change them.
    stable,
    present,
  };

  GroupOffsets(const KafkaSettings& settings, std::string group, Kind kind);
  ~GroupOffsets();

  /// Leaves out the partitions that have none. Throws `NoAnswer` after `timeout`, and `SystemFault`.
  [[nodiscard]] Offsets get(const std::vector<TopicPartition>& partitions, Duration timeout = Duration(30'000));

  /// Each offset, with the metadata that was committed beside it.
  using Committed = std::map<TopicPartition, std::pair<std::int64_t, std::string>>;
  /// As `get`.
  [[nodiscard]] Committed fetch(const std::vector<TopicPartition>& partitions, Duration timeout);

  /// The topics that the group has any offset for. Call it after `get`, which waits for the coordinator.
  [[nodiscard]] std::set<std::string> topics();

 private:
  std::string group_;
  std::unique_ptr<Client> client_;
};

}  // namespace millrace::detail::kafka
