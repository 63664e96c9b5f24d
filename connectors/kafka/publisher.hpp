#pragma once

#include <memory>
#include <string>

#include <millrace/connectors/kafka/kafka_settings.hpp>
#include <millrace/engine/log.hpp>

namespace millrace::detail::kafka {

/// Writes to one topic outside any transaction, in order and without duplicates.
class Publisher final : public OutputTopic {
 public:
  Publisher(const KafkaSettings& settings, const std::string& topic, std::int32_t partitions);
  ~Publisher() override;

  [[nodiscard]] Traits traits() const override { return {.partitions = partitions_}; }
  [[nodiscard]] std::size_t largest_record() const;
  void write(const OutRecord& record) override;

  /// Waits until the brokers have all that was written. What they lack when this object goes is dropped.
  void flush();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
  std::int32_t partitions_;
};

}  // namespace millrace::detail::kafka
