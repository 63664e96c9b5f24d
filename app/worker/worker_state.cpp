#include <millrace/app/worker/worker_state.hpp>

#include <array>

namespace millrace {

std::string_view to_string(WorkerState state) {
  return std::array{
      "starting", "running", "recovering", "stopping", "stopped", "failed"}[static_cast<std::size_t>(state)];
}

}  // namespace millrace
