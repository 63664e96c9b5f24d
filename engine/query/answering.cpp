#include <millrace/engine/query/answering.hpp>

#include <chrono>
#include <map>

namespace millrace::detail {
namespace {

constexpr std::size_t page_bytes = std::size_t{1} << 20;
constexpr Duration page_time{100};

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
    Holding holding = TaskReader(store, *view, question, haste).read(question.key->data);
    if (holding.cells.empty()) continue;
    holding.partition = partition;
    share.watermark = millis(view->watermark(store.node));
    share.holdings.push_back(std::move(holding));
    break;
  }
  return share;
}

Share answer_page(const Showcase& showcase, const ReadableStore& store, const Question& question,
                  std::span<const std::int32_t> partitions) {
  Share share{};
  const auto limit = static_cast<std::size_t>(question.limit);
  std::map<std::int32_t, std::shared_ptr<const TaskView>> views;
  // One more than the page, to tell whether it is the last.
  std::map<std::string, std::vector<std::int32_t>> keys;
  for (const std::int32_t partition : partitions) {
    const std::shared_ptr<const TaskView>& view = views[partition] = consult(showcase, store, partition, share);
    if (!view) continue;
    for (const std::string& key : TaskReader(store, *view, question, Haste::none).keys(limit + 1))
      keys[key].push_back(partition);
    while (keys.size() > limit + 1) keys.erase(std::prev(keys.end()));
  }

  const auto deadline = std::chrono::steady_clock::now() + page_time;
  std::size_t bytes = 0;
  for (std::size_t done = 0; const auto& [key, holders] : keys) {
    for (const std::int32_t partition : holders) {
      Holding holding = TaskReader(store, *views.at(partition), question, Haste::none).read(key);
      holding.partition = partition;
      for (const Cell& cell : holding.cells) bytes += sizeof cell + key.size() + cell.object.data.size();
      if (!holding.cells.empty()) share.holdings.push_back(std::move(holding));
    }
    if (++done < keys.size() && (done == limit || bytes > page_bytes || std::chrono::steady_clock::now() > deadline)) {
      share.stopped_at = Bytes{key};
      break;
    }
  }
  return share;
}

}  // namespace

Share answer(const Showcase& showcase, const ReadableStore& store, const Question& question,
             std::span<const std::int32_t> partitions, Haste haste) {
  if (question.key) return answer_key(showcase, store, question, partitions, haste);
  if (haste == Haste::at_once) throw TakesLonger();
  return answer_page(showcase, store, question, partitions);
}

}  // namespace millrace::detail
