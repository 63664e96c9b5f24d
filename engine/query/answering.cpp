#include <millrace/engine/query/answering.hpp>

#include <algorithm>
#include <map>

namespace millrace::detail {
namespace {

// The view, if there is one. The share hears of its watermark, or of its absence.
std::shared_ptr<const TaskView> consult(const Showcase& showcase, const ReadableStore& store, std::int32_t partition,
                                        Share& share) {
  std::shared_ptr<const TaskView> view = showcase.view({store.subtopology, partition});
  if (view) {
    const std::int64_t watermark = millis(view->watermark(store.node));
    share.watermark = std::min(share.watermark.value_or(watermark), watermark);
  } else {
    share.absent.push_back(partition);
  }
  return view;
}

Share answer_key(const Showcase& showcase, const ReadableStore& store, const Question& question,
                 std::span<const std::int32_t> partitions, Haste haste) {
  Share share{};
  for (const std::int32_t partition : partitions) {
    const std::shared_ptr<const TaskView> view = consult(showcase, store, partition, share);
    if (!view) continue;
    Holding holding{};
    try {
      holding = TaskReader(store, *view, question, haste).read(question.key->data);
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
Share answer_page(const Showcase& showcase, const ReadableStore& store, const Question& question,
                  std::span<const std::int32_t> partitions, Haste haste) {
  Share share{};
  const auto limit = static_cast<std::size_t>(question.limit);
  // One more than the page, to tell whether it is the last.
  std::map<std::string, std::vector<std::int32_t>> keys;
  for (const std::int32_t partition : partitions) {
    const std::shared_ptr<const TaskView> view = consult(showcase, store, partition, share);
    if (!view) continue;
    for (const std::string& key : TaskReader(store, *view, question, haste).keys(limit + 1))
      keys[key].push_back(partition);
    while (keys.size() > limit + 1) keys.erase(std::prev(keys.end()));
  }

  Allowance allowance(haste);
  for (std::size_t done = 0; const auto& [key, holders] : keys) {
    for (const std::int32_t partition : holders) {
      if (std::ranges::count(share.absent, partition) > 0) continue;
      const std::shared_ptr<const TaskView> view = consult(showcase, store, partition, share);
      if (!view) continue;
      Holding holding = TaskReader(store, *view, question, haste).read(key);
      holding.partition = partition;
      for (const Cell& cell : holding.cells) allowance.take(cell);
      if (!holding.cells.empty()) share.holdings.push_back(std::move(holding));
    }
    ++done;
    if (done < keys.size() && (done == limit || allowance.used_up())) {
      share.stopped_at = Bytes{key};
      break;
    }
  }
  std::erase_if(share.holdings,
                [&](const Holding& each) { return std::ranges::count(share.absent, each.partition) > 0; });
  return share;
}

}  // namespace

Share answer(const Showcase& showcase, const ReadableStore& store, const Question& question,
             std::span<const std::int32_t> partitions, Haste haste) {
  if (question.key) return answer_key(showcase, store, question, partitions, haste);
  if (haste == Haste::at_once) throw TakesLonger();
  return answer_page(showcase, store, question, partitions, haste);
}

}  // namespace millrace::detail
