#pragma once

#include <optional>
#include <string>

#include <millrace/connectors/kafka/admin/admin.hpp>
#include <millrace/connectors/kafka/produce/publisher.hpp>
#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail {

/// Lets a replay write its results to Kafka, for `--output TOPIC=kafka:NAME`. It writes outside any transaction, so the
/// records of an unfinished replay stay on the topic. It warns once if results are too old for the topic's retention.
class Backfill final : public OutputTopic {
 public:
  /// Throws `SetupError` if the topic does not exist, or if it is one of the program's inputs or changelogs.
  Backfill(const Plan& plan, std::string topic, const KafkaSettings& settings, kafka::Admin& admin);

  [[nodiscard]] Traits traits() const override { return publisher_.traits(); }
  void check(const OutRecord& record) const override { publisher_.check(record); }
  void write(const OutRecord& record) override;

  /// Waits until the brokers have acknowledged every record that was written.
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
