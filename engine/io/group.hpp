#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace millrace::detail {

struct TaskId {
  /// Its place in the plan.
  std::size_t subtopology = 0;
  std::int32_t partition = 0;

  friend auto operator<=>(const TaskId&, const TaskId&) = default;
};

/// One worker's seat in the consumer group, which says what tasks are its own.
class Group {
 public:
  struct Change {
    enum class Kind {
      gained,
      /// The worker may still commit for them, until it accepts the change.
      revoked,
      /// Others may have them already, so nothing that is uncommitted may be committed.
      lost,
    };

    Kind kind = Kind::gained;
    std::vector<TaskId> tasks;
    /// False while the group has yet to share out the tasks of some other stage.
    bool completes_assignment = true;
  };

  virtual ~Group() = default;

  /// The next change, the same one until it is accepted; or null. It does not wait.
  [[nodiscard]] virtual const Change* pending() = 0;
  virtual void accept() = 0;
};

}  // namespace millrace::detail
