#include <millrace/engine/transfer/offline_task.hpp>

namespace millrace::detail {

OfflineTask::OfflineTask(const Environment& environment, const Subtopology& subtopology, std::int32_t partition,
                         Disk& disk, CacheBudget& budget)
    : disk_(disk), state_(disk, budget), context_{environment, partition, state_, counters_} {
  for (const std::size_t node : subtopology.nodes) {
    const auto* op = std::get_if<OperatorNode>(&environment.plan.graph().nodes[node].role);
    if (op == nullptr || !op->store) continue;
    stores_.emplace(node, make_window_store(context_, *op)).first->second->go_offline();
  }
}

void OfflineTask::spill() {
  for (const auto& [node, store] : stores_) store->flush();
  Changes changes;
  state_.collect(changes);
  if (changes.bytes() > 0) disk_.write(changes);
  state_.shrink(0);
}

const WindowedAggregate& aggregate_at(const Plan& plan, std::size_t node) {
  return *std::get<OperatorNode>(plan.graph().nodes[node].role).windows;
}

}  // namespace millrace::detail
