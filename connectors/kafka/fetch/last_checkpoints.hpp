#pragma once

#include <map>
#include <vector>

#include <millrace/connectors/kafka/admin/admin.hpp>
#include <millrace/engine/recovery/checkpoint.hpp>

namespace millrace::detail::kafka {

/// By changelog partition.
using Checkpoints = std::map<TopicPartition, Checkpoint>;

/// The last committed checkpoint of each changelog partition that has one. It reads only their tails. Throws `Error`
/// for a partition that another program has written.
[[nodiscard]] Checkpoints last_checkpoints(const KafkaSettings& settings, Admin& admin,
                                           const std::vector<TopicPartition>& changelogs);

}  // namespace millrace::detail::kafka
