#include <millrace/engine/query/answering.hpp>

#include <algorithm>
#include <map>

namespace millrace::detail {
namespace {

// Returns the task's snapshot, and lowers the result's watermark to the task's. If the task does not run in this
// process, marks it as absent in the result and returns null.
std::shared_ptr<const TaskSnapshot> take_snapshot(const SnapshotRegistry& snapshots, const ReadableStore& store,
                                                  std::int32_t partition, QueryResult& result) {
  std::shared_ptr<const TaskSnapshot> snapshot = snapshots.snapshot_of({store.subtopology, partition});
  if (snapshot) {
    const std::int64_t watermark = millis(snapshot->watermark(store.node));
    result.watermark = std::min(result.watermark.value_or(watermark), watermark);
  } else {
    result.absent.push_back(partition);
  }
  return snapshot;
}

QueryResult answer_key(const SnapshotRegistry& snapshots, const ReadableStore& store, const StoreQuery& query,
                       std::span<const std::int32_t> partitions, Urgency urgency) {
  QueryResult result{};
  for (const std::int32_t partition : partitions) {
    const std::shared_ptr<const TaskSnapshot> snapshot = take_snapshot(snapshots, store, partition, result);
    if (!snapshot) continue;
    KeyResult found{};
    try {
      found = TaskReader(store, *snapshot, query, urgency).read(query.key->data);
    } catch (const NotRetained& refusal) {
      result.not_retained = refusal.what();
    }
    if (found.cells.empty()) continue;
    found.partition = partition;
    result.watermark = millis(snapshot->watermark(store.node));
    result.holdings.push_back(std::move(found));
    break;
  }
  return result;
}

// Holds only one task's snapshot at a time, and only for as long as it takes to list the keys or to read one key.
QueryResult answer_page(const SnapshotRegistry& snapshots, const ReadableStore& store, const StoreQuery& query,
                        std::span<const std::int32_t> partitions, Urgency urgency) {
  QueryResult result{};
  const auto limit = static_cast<std::size_t>(query.limit);
  // Collect one key more than a page holds, to find out whether this is the last page.
  std::map<std::string, std::vector<std::int32_t>> keys;
  for (const std::int32_t partition : partitions) {
    const std::shared_ptr<const TaskSnapshot> snapshot = take_snapshot(snapshots, store, partition, result);
    if (!snapshot) continue;
    for (const std::string& key : TaskReader(store, *snapshot, query, urgency).keys(limit + 1))
      keys[key].push_back(partition);
    while (keys.size() > limit + 1) keys.erase(std::prev(keys.end()));
  }

  AnswerLimit answer_limit(urgency);
  for (std::size_t done = 0; const auto& [key, owners] : keys) {
    for (const std::int32_t partition : owners) {
      if (std::ranges::count(result.absent, partition) > 0) continue;
      const std::shared_ptr<const TaskSnapshot> snapshot = take_snapshot(snapshots, store, partition, result);
      if (!snapshot) continue;
      KeyResult found = TaskReader(store, *snapshot, query, urgency).read(key);
      found.partition = partition;
      for (const ResultCell& cell : found.cells) answer_limit.take(cell);
      if (!found.cells.empty()) result.holdings.push_back(std::move(found));
    }
    ++done;
    if (done < keys.size() && (done == limit || answer_limit.used_up())) {
      result.stopped_at = Bytes{key};
      break;
    }
  }
  std::erase_if(result.holdings,
                [&](const KeyResult& each) { return std::ranges::count(result.absent, each.partition) > 0; });
  return result;
}

}  // namespace

QueryResult answer(const SnapshotRegistry& snapshots, const ReadableStore& store, const StoreQuery& query,
                   std::span<const std::int32_t> partitions, Urgency urgency) {
  if (query.key) return answer_key(snapshots, store, query, partitions, urgency);
  if (urgency == Urgency::at_once) throw TakesLonger();
  return answer_page(snapshots, store, query, partitions, urgency);
}

}  // namespace millrace::detail
