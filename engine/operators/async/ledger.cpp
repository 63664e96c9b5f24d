// The key of a ledger record is an effect's name. The value is one byte for the format version, then a LedgerPage in
// the stored format (codec/binary/stored.hpp). A fence takes one or more pages, and is valid only once its last page
// has been written. The first page begins the latest generation. A page of version 1 lacks `is_at_effect` and the last
// three members, and its fence has only one generation.
#include <millrace/engine/operators/async/ledger.hpp>

#include <algorithm>
#include <iterator>

#include <millrace/engine/recovery/checkpoint.hpp>

namespace millrace::detail {

struct LedgerPage {
  bool is_first = true;
  bool is_last = false;
  /// These two are set only in a page that begins a generation.
  std::map<std::string, EffectFence::Topic, std::less<>> topics;
  std::vector<std::int64_t> watermarks;
  std::vector<std::pair<OwnedOrigin, EffectFence::Pending>> unfinished;
  bool begins_earlier_life = false;
  std::vector<OwnedOrigin> fired;
  std::map<std::string, std::vector<EffectFence::FirstCopy>> first_copies;
};

}  // namespace millrace::detail

BOOST_HANA_ADAPT_STRUCT(millrace::detail::EffectFence::Topic, id, offsets);
BOOST_HANA_ADAPT_STRUCT(millrace::detail::EffectFence::Pending, acts_at, is_dead, is_at_effect);
BOOST_HANA_ADAPT_STRUCT(millrace::detail::EffectFence::FirstCopy, id, until, origin);
BOOST_HANA_ADAPT_STRUCT(millrace::detail::LedgerPage, is_first, is_last, topics, watermarks, unfinished,
                        begins_earlier_life, fired, first_copies);

namespace millrace::detail {
namespace {

constexpr std::uint8_t ledger_format = 2;
constexpr std::size_t entries_per_page = 1000;

void add_page(LedgerPage page, EffectFence& fence) {
  if (page.is_first) fence = {};
  if (fence.generations.empty() || page.begins_earlier_life)
    fence.generations.push_back({std::move(page.topics), std::move(page.watermarks)});
  fence.generations.back().unfinished.insert(page.unfinished.begin(), page.unfinished.end());
  fence.generations.back().fired.insert(page.fired.begin(), page.fired.end());
  for (auto& [store, copies] : page.first_copies)
    std::ranges::move(copies, std::back_inserter(fence.first_copies[store]));
}

void write_fence(const std::string& name, const EffectFence& fence, OutputTopic& ledger) {
  LedgerPage page;
  std::size_t entries = 0;
  const auto write_page = [&] {
    std::string value(1, static_cast<char>(ledger_format));
    append_stored(type_of<LedgerPage>(), &page, value);
    ledger.write({.key = name, .value = value, .partition = 0});
    page = {.is_first = false};
    entries = 0;
  };
  const auto page_with_room = [&]() -> LedgerPage& {
    if (entries == entries_per_page) write_page();
    ++entries;
    return page;
  };
  for (const EffectFence::Generation& generation : fence.generations) {
    if (&generation != &fence.generations.front()) {
      write_page();
      page.begins_earlier_life = true;
    }
    page.topics = generation.topics;
    page.watermarks = generation.watermarks;
    for (const auto& entry : generation.unfinished) page_with_room().unfinished.emplace_back(entry);
    for (const OwnedOrigin& result : generation.fired) page_with_room().fired.push_back(result);
  }
  for (const auto& [store, copies] : fence.first_copies) {
    for (const EffectFence::FirstCopy& copy : copies) page_with_room().first_copies[store].push_back(copy);
  }
  page.is_last = true;
  write_page();
}

}  // namespace

EffectFences read_ledger(const Plan& plan, const IdOfTopic& id_of, const ReadWhole& read) {
  EffectFences begun;
  EffectFences fences;
  read(plan.ledger_topic(), [&](std::int32_t, const RawRecord& raw) {
    wire::Reader reader(raw.value.value_or(""));
    check_format(reader.byte(), ledger_format, "the ledger of effects");
    LedgerPage page;
    read_stored(type_of<LedgerPage>(), reader.rest(), &page);
    const std::string name(raw.key.value_or(""));
    const bool is_last = page.is_last;
    add_page(std::move(page), begun[name]);
    if (is_last) fences[name] = std::exchange(begun[name], {});
  });
  return fitted_to(plan, id_of, std::move(fences));
}

void write_ledger(const EffectFences& fences, OutputTopic& ledger) {
  for (const auto& [name, fence] : fences) write_fence(name, fence, ledger);
}

}  // namespace millrace::detail
