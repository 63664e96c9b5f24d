#pragma once

#include <array>
#include <string_view>

namespace millrace {

enum class WorkerState {
  /// It is looking at the cluster, or waits for its first tasks and their restores.
  starting,
  /// All its tasks are processing. It may have none.
  running,
  /// It has run, and now restores a task or waits for the group. Its other tasks go on.
  recovering,
  stopping,
  stopped,
  failed,
};

[[nodiscard]] inline std::string_view to_string(WorkerState state) {
  constexpr std::array names{"starting", "running", "recovering", "stopping", "stopped", "failed"};
  return names[static_cast<std::size_t>(state)];
}

}  // namespace millrace
