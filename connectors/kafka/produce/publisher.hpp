#pragma once

#include <memory>
#include <optional>
#include <string>

#include <millrace/connectors/kafka/client/kafka_settings.hpp>
#include <millrace/engine/io/topics.hpp>

namespace millrace::detail::kafka {

/// Writes to one topic outside any transaction, in order and without duplicates. Once the brokers have refused a
/// record, no later record is written to its partition.
class Publisher final : public OutputTopic {
 public:
  /// `topic_limit` is the topic's `largest_batch`. Without it, only the brokers refuse what is too large.
  Publisher(const KafkaSettings& settings, const std::string& topic, std::int32_t partitions,
            std::optional<std::size_t> topic_limit = std::nullopt);
  ~Publisher() override;

  [[nodiscard]] Traits traits() const override { return {.partitions = partitions_}; }
  /// Throws `Error` for a record that is too large, as `write` does.
  void check(const OutRecord& record) const override;
  void write(const OutRecord& record) override;

  /// Waits until the brokers have all that was written. What they lack when this object goes is dropped.
  void flush();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
  std::int32_t partitions_;
};

}  // namespace millrace::detail::kafka
