#pragma once

#include <millrace/engine/dead_letter/redrive_reader.hpp>

// By the time a dead letter is resent, its record may be late for the window or the join that it was on its way to. It
// must then go to `late()`, which is an output of the lateness filter. That filter comes before the repartition or the
// queue at which the record failed, and may run in another worker. So the dead letter is forwarded to the filter's
// task, through that task's topic of resent dead letters.
namespace millrace::detail {

/// Returns whether a resent record that re-enters at `node` is late for `watermark`. A late record is counted, and is
/// forwarded to `late()`, or logged if the program does not call `late()`. Throws `CannotRedrive`.
[[nodiscard]] bool redrive_if_late(TaskContext& context, std::size_t node, const DeadLetter& dead_letter,
                                   Time watermark);

/// Handles a dead letter that `redrive_if_late` has forwarded, in the task of the lateness filter. The context and the
/// dead letter must outlive it.
class LateRedrive {
 public:
  /// Throws `CannotRedrive` if the program has changed, so that this task has no `late()` for the record.
  LateRedrive(TaskContext& context, const DeadLetter& dead_letter, const Subtopology& subtopology);

  /// The index in the graph of the lateness filter.
  [[nodiscard]] std::size_t filter_index() const { return filter_index_; }

  /// Sends the record to `late`, with a watermark of at least `watermark`. If that throws under a savepoint, the record
  /// becomes a dead letter again.
  void send(const Outlet& late, Time watermark) const;

 private:
  TaskContext& context_;
  const DeadLetter& dead_letter_;
  /// The node at which the record failed.
  std::size_t node_ = 0;
  std::size_t filter_index_ = 0;
};

}  // namespace millrace::detail
