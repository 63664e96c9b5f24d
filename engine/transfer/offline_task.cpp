#include <millrace/engine/transfer/offline_task.hpp>

#include <algorithm>

#include <fmt/format.h>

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
      "a state file of version 1 holds only tumbling, hopping, day and session windows of one source each, and this "
      "program has '" +
      node->label + "'. Import the file with a program that has only those windows, and upgrade that");
}

void require_same_stores(const Plan& plan, const Subtopology& subtopology, const Checkpoint& saved) {
  const std::vector<Subtopology>& all = plan.subtopologies();
  for (const StoreCheckpoint& store : saved.stores) {
    const auto home = std::ranges::find(all, store.home, &Subtopology::name);
    const auto is_same = [&](const StoreDescription& now) {
      return now.name == store.name && now.signature == store.typed_signature;
    };
    const bool known = home != all.end() && std::ranges::any_of(home->stores, is_same);
    const bool misread = std::ranges::count(subtopology.stores, store.name, &StoreDescription::name) > 0;
    if (known || (store.dropped && !misread)) continue;
    throw Error(
        fmt::format("store '{}' holds {}, and this program has no such store. Export with the program and the "
                    "flags that the application last ran with",
                    store.name, store.signature));
  }
}

void read_to_end(InputTopic& topic, const ReadRequest& request, const std::function<void()>& wait,
                 const std::function<void(const RawRecord&)>& visit) {
  constexpr std::size_t records_at_once = 256;
  const std::unique_ptr<Reader> reader = topic.open(request);
  for (;;) {
    const Batch batch = reader->read(records_at_once);
    for (const RawRecord& record : batch.records) visit(record);
    if (batch.state == Batch::State::ended) return;
    if (batch.records.empty()) wait();
  }
}

}  // namespace millrace::detail
