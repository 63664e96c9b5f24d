#include <millrace/engine/transfer/offline_task.hpp>

namespace millrace::detail {

OfflineTask::OfflineTask(const Environment& environment, const Subtopology& subtopology, std::int32_t partition,
                         StateBackend& backend, CacheBudget& budget)
    : backend_(backend), state_(backend, budget), context_{environment, partition, state_, counters_} {
  for (const std::size_t node : subtopology.nodes) {
    const OperatorNode* op = environment.plan.graph().nodes[node].as_operator();
    if (op == nullptr || op->stores.empty()) continue;
    transfers_[node] = op->definition->transfer(*op);
    stores_[node] = transfers_[node]->open(context_);
  }
}

void OfflineTask::spill() {
  for (const auto& [node, store] : stores_) store->flush();
  Changes changes;
  state_.collect(changes);
  if (changes.bytes() > 0) backend_.write(changes);
  state_.shrink(0);
}

void require_transferable(const Plan& plan) {
  const Node* node = plan.graph().first_untransferable();
  if (node == nullptr) return;
  throw SetupError(
      "a state file holds only tumbling, hopping, day and session windows of one source each, and this program has '" +
      node->label + "'. To rebuild its state from the input, run it under another --app-id");
}

}  // namespace millrace::detail
