#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace millrace::detail {

struct TaskId {
  /// The index of the sub-topology in the plan.
  std::size_t subtopology = 0;
  std::int32_t partition = 0;

  friend auto operator<=>(const TaskId&, const TaskId&) = default;
};

/// One worker's membership of the consumer group, which tells the worker which tasks it owns.
class Group {
 public:
  struct Change {
    enum class Kind {
      gained,
      /// The worker may still commit for these tasks, until it accepts the change.
      revoked,
      /// Other workers may already own these tasks, so their uncommitted work must be dropped.
      lost,
    };

    Kind kind = Kind::gained;
    std::vector<TaskId> tasks;
    /// False while the group has yet to assign the tasks of another sub-topology.
    bool completes_assignment = true;
  };

  virtual ~Group() = default;

  /// Returns the next change, or null if there is none. It returns the same change until `accept` is called, and does
  /// not block.
  [[nodiscard]] virtual const Change* pending() = 0;
  virtual void accept() = 0;
};

}  // namespace millrace::detail
