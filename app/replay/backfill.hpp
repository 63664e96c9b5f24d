#pragma once

#include <optional>
#include <string>

#include <millrace/connectors/kafka/admin/admin.hpp>
#include <millrace/connectors/kafka/produce/publisher.hpp>
#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail {

/// An output of a replay that goes to Kafka, outside any transaction.
class Backfill final : public OutputTopic {
 public:
  /// Throws `SetupError` if the topic does not exist, or the program reads it or keeps state in it.
  Backfill(const Plan& plan, std::string topic, const KafkaSettings& settings, kafka::Admin& admin);

  [[nodiscard]] Traits traits() const override { return publisher_.traits(); }
  void check(const OutRecord& record) const override { publisher_.check(record); }
  void write(const OutRecord& record) override;

  /// Waits until the brokers have all that was written.
  void flush() { publisher_.flush(); }

  [[nodiscard]] const std::string& topic() const { return topic_; }
  [[nodiscard]] std::uint64_t written() const { return written_; }

 private:
  std::string topic_;
  kafka::Publisher publisher_;
  /// The topic's retention deletes records that are dated before this.
  Time kept_from_;
  std::uint64_t written_ = 0;
};

}  // namespace millrace::detail
