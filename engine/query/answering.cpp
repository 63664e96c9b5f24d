#include <millrace/engine/query/answering.hpp>

#include <algorithm>
#include <map>

namespace millrace::detail {
namespace {

// The view, if there is one. The share hears of its watermark, or of its absence.
std::shared_ptr<const TaskSnapshot> consult(const SnapshotRegistry& snapshots, const ReadableStore& store,
                                            std::int32_t partition, QueryResult& share) {
  std::shared_ptr<const TaskSnapshot> view = snapshots.view({store.subtopology, partition});
  if (view) {
    const std::int64_t watermark = millis(view->watermark(store.node));
    share.watermark = std::min(share.watermark.value_or(watermark), watermark);
  } else {
    share.absent.push_back(partition);
  }
  return view;
}

QueryResult answer_key(const SnapshotRegistry& snapshots, const ReadableStore& store, const StoreQuery& question,
                       std::span<const std::int32_t> partitions, Urgency urgency) {
  QueryResult share{};
  for (const std::int32_t partition : partitions) {
    const std::shared_ptr<const TaskSnapshot> view = consult(snapshots, store, partition, share);
    if (!view) continue;
    KeyResult holding{};
    try {
      holding = TaskReader(store, *view, question, urgency).read(question.key->data);
    } catch (const NotRetained& refusal) {
      share.not_retained = refusal.what();
    }
    if (holding.cells.empty()) continue;
    holding.partition = partition;
    share.watermark = millis(view->watermark(store.node));
    share.holdings.push_back(std::move(holding));
    break;
  }
  return share;
}

// It holds one task's view at a time, and only for one listing or one key.
QueryResult answer_page(const SnapshotRegistry& snapshots, const ReadableStore& store, const StoreQuery& question,
                        std::span<const std::int32_t> partitions, Urgency urgency) {
  QueryResult share{};
  const auto limit = static_cast<std::size_t>(question.limit);
  // One more than the page, to tell whether it is the last.
  std::map<std::string, std::vector<std::int32_t>> keys;
  for (const std::int32_t partition : partitions) {
    const std::shared_ptr<const TaskSnapshot> view = consult(snapshots, store, partition, share);
    if (!view) continue;
    for (const std::string& key : TaskReader(store, *view, question, urgency).keys(limit + 1))
      keys[key].push_back(partition);
    while (keys.size() > limit + 1) keys.erase(std::prev(keys.end()));
  }

  AnswerLimit answer_limit(urgency);
  for (std::size_t done = 0; const auto& [key, holders] : keys) {
    for (const std::int32_t partition : holders) {
      if (std::ranges::count(share.absent, partition) > 0) continue;
      const std::shared_ptr<const TaskSnapshot> view = consult(snapshots, store, partition, share);
      if (!view) continue;
      KeyResult holding = TaskReader(store, *view, question, urgency).read(key);
      holding.partition = partition;
      for (const ResultCell& cell : holding.cells) answer_limit.take(cell);
      if (!holding.cells.empty()) share.holdings.push_back(std::move(holding));
    }
    ++done;
    if (done < keys.size() && (done == limit || answer_limit.used_up())) {
      share.stopped_at = Bytes{key};
      break;
    }
  }
  std::erase_if(share.holdings,
                [&](const KeyResult& each) { return std::ranges::count(share.absent, each.partition) > 0; });
  return share;
}

}  // namespace

QueryResult answer(const SnapshotRegistry& snapshots, const ReadableStore& store, const StoreQuery& question,
                   std::span<const std::int32_t> partitions, Urgency urgency) {
  if (question.key) return answer_key(snapshots, store, question, partitions, urgency);
  if (urgency == Urgency::at_once) throw TakesLonger();
  return answer_page(snapshots, store, question, partitions, urgency);
}

}  // namespace millrace::detail
