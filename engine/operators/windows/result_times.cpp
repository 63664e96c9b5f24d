#include <millrace/engine/operators/windows/result_times.hpp>

#include <millrace/engine/operators/windows/nodes.hpp>

namespace millrace::detail {

Time result_time(const OperatorNode& node, Time end) {
  return node.defined_as<WindowsDefinition>()->aggregate.shape.on_grid() ? end - Duration(1) : end;
}

bool has_growing_windows(const OperatorNode& node) {
  const auto* windows = node.defined_as<WindowsDefinition>();
  return windows != nullptr && (windows->aggregate.shape.cumulates() || windows->aggregate.shape.is_session);
}

// A change of the clocks can lengthen a calendar window by up to a day.
Duration longest_window(const OperatorNode& node) {
  const auto* windows = node.defined_as<WindowsDefinition>();
  if (windows == nullptr) return Duration::zero();
  const WindowShape& shape = windows->aggregate.shape;
  return shape.size + shape.gap + std::chrono::days(shape.zone != nullptr ? 1 : 0);
}

}  // namespace millrace::detail
