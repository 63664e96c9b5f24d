#pragma once

#include <array>
#include <string_view>

namespace millrace {

enum class WorkerState {
  /// The worker is checking the cluster, or is waiting for its first tasks to be assigned and restored.
  starting,
  /// All the worker's tasks are processing records. A worker without tasks is `running` too.
  running,
  /// The worker has been running, and is now restoring a task or waiting for the group. Its other tasks keep running.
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
