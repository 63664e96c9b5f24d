#include <millrace/engine/partitioner.hpp>

#include <fmt/format.h>

#include <millrace/core/error.hpp>

namespace millrace::detail {
namespace {

std::uint32_t little_endian(std::string_view bytes) {
  std::uint32_t word = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) word |= std::uint32_t{static_cast<unsigned char>(bytes[i])} << (8 * i);
  return word;
}

// MurmurHash2, with Kafka's seed.
std::uint32_t murmur2(std::string_view bytes) {
  constexpr std::uint32_t multiplier = 0x5bd1e995;
  std::uint32_t hash = 0x9747b28c ^ static_cast<std::uint32_t>(bytes.size());
  for (; bytes.size() >= 4; bytes.remove_prefix(4)) {
    const std::uint32_t word = little_endian(bytes.substr(0, 4)) * multiplier;
    hash = hash * multiplier ^ (word ^ word >> 24) * multiplier;
  }
  if (!bytes.empty()) hash = (hash ^ little_endian(bytes)) * multiplier;
  hash = (hash ^ hash >> 13) * multiplier;
  return hash ^ hash >> 15;
}

}  // namespace

std::int32_t partition_for(std::string_view key, std::int32_t partitions) {
  return static_cast<std::int32_t>((murmur2(key) & 0x7fffffff) % static_cast<std::uint32_t>(partitions));
}

std::int32_t checked_partition(std::int32_t chosen, std::int32_t partitions) {
  if (chosen >= 0 && chosen < partitions) return chosen;
  throw Error(fmt::format("the partitioner chose partition {}, but the topic has 0 to {}", chosen, partitions - 1));
}

}  // namespace millrace::detail
