#pragma once

#include <cstdint>
#include <deque>

#include <millrace/core/time.hpp>

namespace millrace::detail {

/// A folder may have more files than can be open at once, and each is a partition with a watermark of its own. So a few
/// inputs share this queue, and each takes the next partition when its own has ended.
///
/// A waiting partition holds event time back at the watermark that its first record gives it. Results are therefore the
/// same as if all partitions were open.
struct PartitionQueue {
  struct Waiting {
    Time watermark = time_before_all;
    std::int32_t partition = 0;
  };

  /// The most partitions of one source that are open at once.
  static constexpr std::int32_t most_open = 16;

  [[nodiscard]] Time watermark() const { return waiting.empty() ? time_after_all : waiting.front().watermark; }

  /// Sorted by watermark, and then by partition.
  std::deque<Waiting> waiting;
  /// The number of inputs that share the queue.
  std::int32_t inputs = 1;
};

}  // namespace millrace::detail
