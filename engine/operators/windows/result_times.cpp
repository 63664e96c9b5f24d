#include <millrace/engine/operators/windows/result_times.hpp>

#include <millrace/engine/operators/windows/nodes.hpp>

namespace millrace::detail {

Time result_time(const OperatorNode& node, Time end) {
  return node.defined_as<WindowsDefinition>()->aggregate.shape.on_grid() ? end - Duration(1) : end;
}

void UpstreamWindows::add(const OperatorNode& node) {
  const auto* windows = node.defined_as<WindowsDefinition>();
  if (windows == nullptr) return;
  const WindowShape& shape = windows->aggregate.shape;
  has_sessions |= shape.is_session;
  cumulates |= shape.cumulates();
  // A change of the clocks can lengthen a calendar window by up to a day.
  longest += shape.size + shape.gap + std::chrono::days(shape.zone != nullptr ? 1 : 0);
}

}  // namespace millrace::detail
