#pragma once

namespace millrace {

/// What moves a partition's watermark once the partition has had no records for its source's `idle_timeout`.
enum class IdleFollows {
  /// The watermark follows the wall clock. The last windows of a stream that has stopped are closed, but records that a
  /// producer has held back may arrive late.
  clock,
  /// The watermark follows the partitions that still get records. When all partitions are idle, event time stands
  /// still.
  partitions,
};

}  // namespace millrace
