#pragma once

#include <cstdint>
#include <string_view>

namespace millrace::detail {

/// The partition that Kafka's Java producer chooses for these key bytes.
[[nodiscard]] std::int32_t partition_for(std::string_view key, std::int32_t partitions);

/// Returns what a user's partitioner has chosen. Throws `Error` if there is no such partition.
[[nodiscard]] std::int32_t checked_partition(std::int32_t chosen, std::int32_t partitions);

}  // namespace millrace::detail
