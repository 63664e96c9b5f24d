#pragma once

#include <random>

#include "support/model.hpp"

/// A windowed sum with seeded settings, and seeded input for it, of which it keeps the model told.
class RandomJob {
 public:
  enum class Kind { tumbling, hopping, session };

  RandomJob(unsigned seed, Kind kind, mr::detail::Emit emit, std::int32_t most_partitions);

  /// From `low` to `high`, both included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(random_() % (high - low + 1));
  }
  bool one_in(std::int64_t chances) { return between(1, chances) == 1; }

  [[nodiscard]] std::int32_t partitions() const { return partitions_; }
  [[nodiscard]] const mr::Topology& topology() const { return topology_; }
  [[nodiscard]] mr::detail::EngineSettings random_settings();

  void put_random(mr::detail::MemoryLog& log);
  /// Closes every window but those of these records, whose keys start with `z`.
  void put_last(mr::detail::MemoryLog& log);

 private:
  mr::Window random_window(Kind kind);
  void build(mr::detail::Emit emit);
  void put(mr::detail::MemoryLog& log, std::int32_t partition, std::string key, std::int64_t time);

  std::mt19937 random_;
  std::int32_t partitions_;
  std::int64_t max_delay_;
  bool rekey_;
  mr::Window window_;
  mr::Topology topology_;
  std::vector<std::int64_t> clocks_;

 public:
  Model model;
};

/// The final ones among results, sorted.
Lines finals(Lines results);
