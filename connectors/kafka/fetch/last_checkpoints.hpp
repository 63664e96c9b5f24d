#pragma once

#include <map>
#include <vector>

#include <millrace/connectors/kafka/admin/admin.hpp>
#include <millrace/engine/recovery/checkpoint.hpp>

namespace millrace::detail::kafka {

/// The checkpoint of each changelog partition.
using Checkpoints = std::map<TopicPartition, Checkpoint>;

/// Returns the last committed checkpoint of each changelog partition that has one. It reads only the tail of each
/// partition. Throws `Error` if another program has written to a partition.
[[nodiscard]] Checkpoints last_checkpoints(const KafkaSettings& settings, Admin& admin,
                                           const std::vector<TopicPartition>& changelogs);

}  // namespace millrace::detail::kafka
