#include <millrace/engine/windows/nesting.hpp>

#include <fmt/format.h>

#include <millrace/core/log.hpp>
#include <millrace/engine/windows/grid.hpp>
#include <millrace/engine/windows/nodes.hpp>

namespace millrace::detail {
namespace {

// Enough days to meet both of a zone's offsets.
constexpr int starts_tried = 366;
constexpr Time first_start_tried = std::chrono::sys_days(std::chrono::year(2026) / 1 / 1);

const WindowedAggregate* grid_at(const Plan& plan, std::size_t node) {
  const auto* op = std::get_if<OperatorNode>(&plan.graph().nodes[node].role);
  return op != nullptr && op->windows && op->windows->shape.on_grid() ? op->windows.get() : nullptr;
}

bool straddles(const WindowShape& inner, const WindowShape& outer) {
  if (inner.hop != inner.size || inner.size >= outer.size) return false;
  const Grid small(inner);
  const Grid large(outer);
  std::int64_t start = large.start_before(millis(first_start_tried));
  for (int tried = 0; tried < starts_tried && start < time_limit.count(); ++tried, start = large.next(start)) {
    if (small.start_before(start) != start) return true;
  }
  return false;
}

}  // namespace

void warn_of_straddling_windows(const Plan& plan) {
  for (std::size_t node = 0; node < plan.graph().nodes.size(); ++node) {
    const WindowedAggregate* outer = grid_at(plan, node);
    if (outer == nullptr) continue;
    for (const std::size_t feeder : plan.upstream_of(node)) {
      const WindowedAggregate* inner = grid_at(plan, feeder);
      if (inner == nullptr || !straddles(inner->shape, outer->shape)) continue;
      log::warning(fmt::format(
          "some windows of '{}' begin in the middle of one of '{}', whose result counts wholly in the window where it "
          "ends. To line them up, change the shorter one's size or offset",
          outer->name, inner->name));
    }
  }
}

}  // namespace millrace::detail
