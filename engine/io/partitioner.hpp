#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace millrace::detail {

/// Returns the partition that Kafka's Java producer chooses for these key bytes.
[[nodiscard]] std::int32_t partition_for(std::string_view key, std::int32_t partitions);

/// A set with one bit for each default partitioner of Kafka's clients: murmur2, CRC32 and FNV-1a. Checkpoints store
/// these bits.
using PartitionerSet = std::uint32_t;
inline constexpr PartitionerSet known_partitioners = 7;

/// Returns the partitioners among `candidates` that choose this partition for these key bytes.
[[nodiscard]] PartitionerSet partitioners_choosing(std::string_view key, std::int32_t partition,
                                                   std::int32_t partitions, PartitionerSet candidates);

/// Returns the partition that one known partitioner chooses for these key bytes.
[[nodiscard]] std::int32_t partition_with(PartitionerSet one, std::string_view key, std::int32_t partitions);

/// Returns the partitioner called `murmur2`, `crc32` or `fnv1a`, or an empty set for any other name.
[[nodiscard]] PartitionerSet partitioner_named(std::string_view name);

/// Returns the names of the partitioners, for a message.
[[nodiscard]] std::string name_partitioners(PartitionerSet partitioners);

/// Returns `chosen`, the answer of a user's partitioner. Throws `Error` if there is no such partition.
[[nodiscard]] std::int32_t checked_partition(std::int32_t chosen, std::int32_t partitions);

}  // namespace millrace::detail
