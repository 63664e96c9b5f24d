#pragma once

#include <string>
#include <vector>

#include <millrace/connectors/kafka/fetch/consumer.hpp>
#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail {

/// A Kafka topic as a replay reads it: each partition from the Kafka timestamp at which the range's input begins.
class ReplaySource final : public InputTopic {
 public:
  /// The consumer must outlive it.
  ReplaySource(const PlannedInput& input, kafka::Admin& admin, kafka::Consumer& consumer);

  [[nodiscard]] Traits traits() const override { return topic_.traits(); }
  [[nodiscard]] std::optional<Duration> retention() const override { return topic_.retention(); }
  std::unique_ptr<Reader> open(const ReadRequest& request) override;

  /// Says what retention has removed that the range may need, if anything. Nothing tells the times of removed records,
  /// so a partition is trusted only if it has lost none, or still has one from before the range's input.
  [[nodiscard]] const std::string& loss() const { return loss_; }

 private:
  InputTopic& topic_;
  std::vector<std::int64_t> starts_;
  /// Each partition's high watermark, which lies beyond what a replay reads while a transaction is open.
  std::vector<std::int64_t> ends_;
  std::string loss_;
};

}  // namespace millrace::detail
