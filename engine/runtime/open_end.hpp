#pragma once

#include <vector>

#include <millrace/engine/runtime/assignment.hpp>
#include <millrace/engine/runtime/worker.hpp>

namespace millrace::detail {

/// Ends a replay whose input may continue later.
///
/// A replay usually ends with an infinite watermark, which closes every window and fires every timer. A backfill must
/// not do that, because its readers would mistake part of a window for the whole. So its sources stop at the watermarks
/// that their input has reached, and the replay is over when those watermarks leave no more work to do.
class OpenEnd {
 public:
  OpenEnd(const Environment& environment, Assignments& assignments, FrameSenders& senders, Counters& counters)
      : environment_(environment), assignments_(assignments), senders_(senders), counters_(counters) {}

  /// Call when the worker has read or fired something.
  void note_work() { flushed_ = false; }

  /// Call when the worker has found nothing to do.
  Worker::Status step();

  /// Logs and counts what has been left open. That empties the window stores, so call it last. `commit_if_due` is
  /// called between pieces of the work.
  void count_what_is_left(Callback<> commit_if_due);

 private:
  [[nodiscard]] std::vector<Task*> tasks() const;
  void count_open_windows(Task& task, Callback<> commit_if_due);
  void report_watermarks() const;
  void report_wall_timers(Task& task) const;

  const Environment& environment_;
  Assignments& assignments_;
  FrameSenders& senders_;
  Counters& counters_;
  /// The operators have been flushed, and the worker has done nothing since.
  bool flushed_ = false;
};

}  // namespace millrace::detail
