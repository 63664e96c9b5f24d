#pragma once

#include <memory>
#include <optional>
#include <string>

#include <millrace/connectors/kafka/admin.hpp>

namespace millrace::detail::kafka {

class Client;

/// Reads a consumer group's offsets without joining it.
///
/// It has a consumer of its own, since librdkafka's admin call for this crashes on a client without a group when the
/// coordinator is not ready, as on a new cluster.
class GroupOffsets {
 public:
  GroupOffsets(const KafkaSettings& settings, std::string group);
  ~GroupOffsets();

  /// Waits, for up to `patience`, until no transaction is about to change it. Throws `Error`.
  [[nodiscard]] std::optional<std::int64_t> get(const TopicPartition& partition, Duration patience);

 private:
  std::string group_;
  std::unique_ptr<Client> client_;
};

}  // namespace millrace::detail::kafka
