#pragma once

#include <cstddef>

#include <millrace/app/cli/settings.hpp>

namespace millrace::detail {

/// The user sets one limit, `--memory`, but the caches, RocksDB and the Kafka clients' queues each need a limit of
/// their own. The budget divides the memory among them.
struct MemoryBudget {
  /// `partitions` is the number of partitions that share the memory for fetches. Pass the number for the whole
  /// application, because one worker may be assigned all of them.
  MemoryBudget(const Settings& settings, std::size_t partitions);

  /// The memory for RocksDB's block cache and memtables, for all tasks together.
  [[nodiscard]] static std::size_t rocksdb_bytes(const Settings& settings);

  /// The memory for records that a replay reads ahead from files. Their decoded objects take about as much again.
  [[nodiscard]] static std::size_t read_ahead_bytes(const Settings& settings);

  /// Copies of the user's settings, with the limits for one thread filled in.
  EngineSettings engine;
  KafkaSettings kafka;
};

}  // namespace millrace::detail
