#pragma once

#include <millrace/engine/dead_letter/redrive_reader.hpp>

// A resent letter's record may be late by now for the window or the join that had admitted it. The node that judges
// lateness, and so `late()`, comes before the repartition or the queue at which the record failed, and may be in
// another worker. So the letter is passed on through the topic of resent letters of that node's task.
namespace millrace::detail {

/// Whether a stored record that goes on at `node`, with the watermark `w`, is late. If so, it is counted, and passed on
/// toward `late()` or, if the program does not call that, logged. Throws `CannotRedrive`.
[[nodiscard]] bool redrive_if_late(TaskContext& context, std::size_t node, const DeadLetter& dead_letter,
                                   Time watermark);

/// A letter that `redrive_if_late` has passed on, in the task that judges lateness. The arguments must outlive it.
class LateRedrive {
 public:
  /// Throws `CannotRedrive` if the program has changed since.
  LateRedrive(TaskContext& context, const DeadLetter& dead_letter, const Subtopology& subtopology);

  /// Among the sub-topology's nodes.
  [[nodiscard]] std::size_t filter_index() const { return filter_index_; }

  /// Sends the record to `late`, as late for `w` at least. If that throws under a guard, it is a dead letter again.
  void send(const Outlet& late, Time watermark) const;

 private:
  TaskContext& context_;
  const DeadLetter& dead_letter_;
  /// Where the record had failed.
  std::size_t node_ = 0;
  std::size_t filter_index_ = 0;
};

}  // namespace millrace::detail
