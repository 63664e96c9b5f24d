#pragma once

#include <future>
#include <optional>
#include <vector>

#include <millrace/connectors/kafka/group/group_offsets.hpp>
#include <millrace/engine/io/transaction.hpp>

namespace millrace::detail::kafka {

/// A task learns how far other workers have come from the offsets and metadata that they commit. This class reads the
/// group's commits in the background, at most twice a second, so that the worker never waits for them.
class OffsetWatcher {
 public:
  /// Takes the partition counts of the plan's inputs from `topics`. No client is created until the first `poll`.
  OffsetWatcher(KafkaSettings settings, const Plan& plan, Topics& topics);

  /// See `Transaction::poll_group_offsets`.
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
