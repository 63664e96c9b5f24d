#pragma once

#include <string>
#include <vector>

#include <millrace/connectors/kafka/fetch/consumer.hpp>
#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail {

/// A replay of a time range need not read a topic from its beginning. This class opens each partition at the first
/// Kafka timestamp that the range needs, and finds out whether retention has already removed some of that input.
class ReplaySource final : public InputTopic {
 public:
  /// The consumer must outlive this object.
  ReplaySource(const PlannedInput& input, kafka::Admin& admin, kafka::Consumer& consumer);

  [[nodiscard]] Traits traits() const override { return topic_.traits(); }
  [[nodiscard]] std::optional<Duration> retention() const override { return topic_.retention(); }
  std::unique_ptr<Reader> open(const ReadRequest& request) override;

  /// Describes the input that retention has removed and that the range may need. Empty if there is none.
  ///
  /// Kafka does not tell the times of removed records. So a partition counts as complete only if it has lost no record,
  /// or if it still has a record from before the first timestamp that is needed.
  [[nodiscard]] const std::string& loss() const { return loss_; }

 private:
  InputTopic& topic_;
  std::vector<std::int64_t> starts_;
  /// Each partition's high watermark. While a transaction is open, it lies beyond the last record that a replay reads.
  std::vector<std::int64_t> ends_;
  std::string loss_;
};

}  // namespace millrace::detail
