#pragma once

#include <memory>
#include <optional>
#include <string>

#include <millrace/connectors/kafka/client/kafka_settings.hpp>
#include <millrace/engine/io/topics.hpp>

namespace millrace::detail::kafka {

/// Feeds, backfills and commands write to Kafka without a transaction, but still must not reorder, duplicate or skip
/// records. This class writes to one topic in that way. Once the brokers have refused a record, no later record is
/// written to its partition.
class Publisher final : public OutputTopic {
 public:
  /// `topic_limit` is the topic's `largest_batch`. Without it, a record that is too large is refused only by the
  /// brokers.
  Publisher(const KafkaSettings& settings, const std::string& topic, std::int32_t partitions,
            std::optional<std::size_t> topic_limit = std::nullopt);
  ~Publisher() override;

  [[nodiscard]] Traits traits() const override { return {.partitions = partitions_}; }
  /// Throws `Error` for a record that is too large, as `write` does.
  void check(const OutRecord& record) const override;
  void write(const OutRecord& record) override;

  /// Waits until the brokers have every record that was written. Records that they still lack when this object is
  /// destroyed are dropped.
  void flush();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
  std::int32_t partitions_;
};

}  // namespace millrace::detail::kafka
