#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace millrace::detail {

/// The partition that Kafka's Java producer chooses for these key bytes.
[[nodiscard]] std::int32_t partition_for(std::string_view key, std::int32_t partitions);

/// A bit for each of the partitioners that Kafka's clients have by default: murmur2, CRC32 and FNV-1a. Checkpoints hold
/// these bits.
using PartitionerSet = std::uint32_t;
inline constexpr PartitionerSet known_partitioners = 7;

/// Those of `candidates` that choose this partition for these key bytes.
[[nodiscard]] PartitionerSet partitioners_choosing(std::string_view key, std::int32_t partition,
                                                   std::int32_t partitions, PartitionerSet candidates);

/// For a message.
[[nodiscard]] std::string name_partitioners(PartitionerSet partitioners);

/// Returns what a user's partitioner has chosen. Throws `Error` if there is no such partition.
[[nodiscard]] std::int32_t checked_partition(std::int32_t chosen, std::int32_t partitions);

}  // namespace millrace::detail
