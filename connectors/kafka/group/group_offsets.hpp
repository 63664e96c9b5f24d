#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include <millrace/connectors/kafka/admin/admin.hpp>

namespace millrace::detail::kafka {

class Client;

/// Restores and commands need a consumer group's offsets without joining the group. This class reads them, and is safe
/// from any thread.
///
/// It uses a consumer of its own. librdkafka's admin call for the same purpose crashes on a client without a group if
/// the coordinator is not ready, as on a new cluster.
class GroupOffsets {
 public:
  enum class Kind {
    /// Waits until no open transaction is about to change the offsets.
    stable,
    /// Returns the offsets as they are now.
    present,
  };

  GroupOffsets(const KafkaSettings& settings, std::string group, Kind kind);
  ~GroupOffsets();

  /// Leaves out partitions that have no committed offset. Throws `NoAnswer` after `timeout`, and `SystemFault` if the
  /// broker refuses.
  [[nodiscard]] Offsets get(const std::vector<TopicPartition>& partitions, Duration timeout = Duration(30'000));

  /// Each offset, with the metadata that was committed beside it.
  using Committed = std::map<TopicPartition, std::pair<std::int64_t, std::string>>;
  /// Like `get`, but also returns the metadata.
  [[nodiscard]] Committed fetch(const std::vector<TopicPartition>& partitions, Duration timeout);

  /// Lists the topics for which the group has any offset. Call `get` first, because only `get` waits for the
  /// coordinator.
  [[nodiscard]] std::set<std::string> topics();

 private:
  std::string group_;
  std::unique_ptr<Client> client_;
};

}  // namespace millrace::detail::kafka
