#pragma once

#include <deque>
#include <optional>
#include <span>

#include <millrace/engine/io/group.hpp>
#include <millrace/engine/recovery/replica.hpp>

namespace millrace::detail {

/// Keeps a replica of every task that no worker of this process owns, so that a worker that gains a task needs no long
/// restore.
///
/// The standby releases a task's backend as soon as a worker asks for it. Like `Worker`, it is a step function that
/// never blocks. Its replicas only save time, so a fault is logged and the task is tried again later. But the worker
/// waits until the standby has first caught up, so until then a repeated fault is thrown.
class Standby {
 public:
  Standby(const Plan& plan, std::span<const TaskId> tasks, const Replica::Dependencies& dependencies);

  /// Takes one step with each task. Returns false if no task made progress.
  bool step();

  /// Whether there has been a moment at which every replica had reached the end that its changelog had when the replica
  /// began to read.
  [[nodiscard]] bool caught_up() const { return caught_up_; }

 private:
  struct Followed {
    const Subtopology& subtopology;
    std::int32_t partition;
    std::optional<Replica> replica;
    Time failed_at = time_before_all;
    int failures = 0;
  };

  bool step(Followed& followed);

  Replica::Dependencies dependencies_;
  std::deque<Followed> followed_;
  bool caught_up_ = false;
};

}  // namespace millrace::detail
