#pragma once

#include <future>
#include <optional>
#include <vector>

#include <millrace/connectors/kafka/group/group_offsets.hpp>
#include <millrace/engine/io/transaction.hpp>

namespace millrace::detail::kafka {

/// Reads what an application's group has committed, at most twice a second and without waiting.
class OffsetWatcher {
 public:
  /// `topics` say how many partitions the plan's inputs have. It makes no client before it is first polled.
  OffsetWatcher(KafkaSettings settings, const Plan& plan, Topics& topics);

  /// As `Transaction::poll_group_offsets`.
  [[nodiscard]] std::vector<InputOffset> poll();

 private:
  [[nodiscard]] std::vector<InputOffset> read();

  KafkaSettings settings_;
  std::string group_name_;
  std::vector<TopicPartition> partitions_;
  std::optional<GroupOffsets> group_;
  std::uint64_t failures_ = 0;
  Time asked_at_ = time_before_all;
  std::future<std::vector<InputOffset>> answer_;
};

}  // namespace millrace::detail::kafka
