#include <millrace/engine/io/partitioner.hpp>

#include <cstdlib>
#include <vector>

#include <boost/crc.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/core/error.hpp>

namespace millrace::detail {
namespace {

constexpr PartitionerSet by_murmur2 = 1;
constexpr PartitionerSet by_crc32 = 2;
constexpr PartitionerSet by_fnv1a = 4;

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

std::int32_t crc32_partition(std::string_view key, std::int32_t partitions) {
  boost::crc_32_type crc;
  crc.process_bytes(key.data(), key.size());
  return static_cast<std::int32_t>(crc.checksum() % static_cast<std::uint32_t>(partitions));
}

// Sarama treats the hash as a signed number, and drops the sign of the remainder.
std::int32_t fnv1a_partition(std::string_view key, std::int32_t partitions) {
  std::uint32_t hash = 0x811c9dc5;
  for (const char byte : key) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x01000193;
  return std::abs(static_cast<std::int32_t>(hash) % partitions);
}

}  // namespace

std::int32_t partition_for(std::string_view key, std::int32_t partitions) {
  return static_cast<std::int32_t>((murmur2(key) & 0x7fffffff) % static_cast<std::uint32_t>(partitions));
}

PartitionerSet partitioners_choosing(std::string_view key, std::int32_t partition, std::int32_t partitions,
                                     PartitionerSet candidates) {
  PartitionerSet choosing = 0;
  if ((candidates & by_murmur2) != 0 && partition_for(key, partitions) == partition) choosing |= by_murmur2;
  if ((candidates & by_crc32) != 0 && crc32_partition(key, partitions) == partition) choosing |= by_crc32;
  if ((candidates & by_fnv1a) != 0 && fnv1a_partition(key, partitions) == partition) choosing |= by_fnv1a;
  return choosing;
}

std::int32_t partition_with(PartitionerSet one, std::string_view key, std::int32_t partitions) {
  if (one == by_crc32) return crc32_partition(key, partitions);
  return one == by_fnv1a ? fnv1a_partition(key, partitions) : partition_for(key, partitions);
}

PartitionerSet partitioner_named(std::string_view name) {
  if (name == "murmur2") return by_murmur2;
  if (name == "crc32") return by_crc32;
  return name == "fnv1a" ? by_fnv1a : 0;
}

std::string name_partitioners(PartitionerSet partitioners) {
  std::vector<std::string_view> names;
  if ((partitioners & by_murmur2) != 0) names.emplace_back("murmur2 (Java's default)");
  if ((partitioners & by_crc32) != 0) names.emplace_back("CRC32 (librdkafka's default)");
  if ((partitioners & by_fnv1a) != 0) names.emplace_back("FNV-1a (Sarama's default)");
  return names.empty() ? "none of murmur2, CRC32 and FNV-1a" : fmt::to_string(fmt::join(names, " or "));
}

std::int32_t checked_partition(std::int32_t chosen, std::int32_t partitions) {
  if (chosen >= 0 && chosen < partitions) return chosen;
  throw Error(fmt::format("the partitioner chose partition {}, but the topic has 0 to {}", chosen, partitions - 1));
}

}  // namespace millrace::detail
