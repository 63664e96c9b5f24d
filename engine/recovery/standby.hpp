#pragma once

#include <deque>
#include <optional>
#include <span>

#include <millrace/engine/io/group.hpp>
#include <millrace/engine/recovery/replica.hpp>

namespace millrace::detail {

/// Keeps a replica of every task that no worker of this process owns, so that gaining one takes no long restore.
///
/// It gives a disk up as soon as a worker asks for it. Like `Worker`, it is a step function that never waits. It is
/// only a head start, so a fault is logged, and the task is tried again later. But the worker waits for it to catch up,
/// so until then a fault that lasts is thrown.
class Standby {
 public:
  Standby(const Plan& plan, std::span<const TaskId> tasks, const Replica::Dependencies& dependencies);

  /// Takes one step with each task. Returns false if none got any further.
  bool step();

  /// Whether all replicas have once been at the ends that their changelogs had when the standby took them up.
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
