#pragma once

#include "support/job.hpp"
#include "support/model.hpp"

/// A windowed sum with seeded settings and seeded input. Every input record is also given to the model.
class RandomJob : public Job {
 public:
  /// A `long_hopping` window has enough hops for its panes to be rolled up.
  enum class Kind { tumbling, hopping, session, long_hopping };

  RandomJob(unsigned seed, Kind kind, mr::detail::Emit emit, std::int32_t most_partitions);

  [[nodiscard]] std::int32_t partitions() const { return partitions_; }
  [[nodiscard]] const mr::Window& window() const { return window_; }
  [[nodiscard]] mr::detail::TopicSizes topics() const override { return {{"in", partitions_}}; }

  void put_random(mr::detail::MemoryLog& log) override;
  /// Writes records whose keys start with `z`. They close every window but their own.
  void put_last(mr::detail::MemoryLog& log) override;
  [[nodiscard]] std::string verdict(const mr::detail::MemoryLog& log, Tally& tally) const override;

 private:
  mr::Window random_window(Kind kind);
  void build(mr::detail::Emit emit);
  void put(mr::detail::MemoryLog& log, std::int32_t partition, std::string key, std::int64_t time);

  std::int32_t partitions_;
  std::int64_t max_delay_;
  bool rekey_;
  mr::Window window_;

  std::vector<std::int64_t> clocks_;

 public:
  Model model;
};

/// Returns only the final results, sorted.
Lines finals(Lines results);
