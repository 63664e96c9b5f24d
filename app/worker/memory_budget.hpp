#pragma once

#include <cstddef>

#include <millrace/app/cli/settings.hpp>

namespace millrace::detail {

/// `--memory`, shared out.
struct MemoryBudget {
  /// `partitions` is how many share the room for fetches. One worker may come to read all that there are.
  MemoryBudget(const Settings& settings, std::size_t partitions);

  /// For the block cache and the memtables of all tasks.
  [[nodiscard]] static std::size_t rocksdb_bytes(const Settings& settings);

  /// For the records of files that are read before their turn. Their decoded objects take about as much again.
  [[nodiscard]] static std::size_t read_ahead_bytes(const Settings& settings);

  /// The settings' own, with the limits for each thread filled in.
  EngineSettings engine;
  KafkaSettings kafka;
};

}  // namespace millrace::detail
