#pragma once

namespace millrace {

/// What moves the watermark of a partition that has been quiet for its source's `idle_timeout`.
enum class IdleFollows {
  /// The wall clock. A stream's last windows come out, but a producer's backlog may be late.
  clock,
  /// The partitions that still get records. When all are quiet, event time stands still.
  partitions,
};

}  // namespace millrace
