// A record of the ledger has an effect's name as its key. Its value is the format version as one byte, then a
// LedgerPage in the stored format (codec/stored.hpp). A fence is a first page and those after it, and counts once its
// last page is there.
#include <millrace/engine/calls/ledger.hpp>

#include <millrace/engine/checkpoint.hpp>

namespace millrace::detail {

struct LedgerPage {
  bool is_first = true;
  bool is_last = false;
  std::map<std::string, EffectFence::Topic, std::less<>> topics;
  std::vector<std::int64_t> watermarks;
  std::vector<std::pair<OwnedOrigin, EffectFence::Pending>> unfinished;
};

}  // namespace millrace::detail

BOOST_HANA_ADAPT_STRUCT(millrace::detail::EffectFence::Topic, id, offsets);
BOOST_HANA_ADAPT_STRUCT(millrace::detail::EffectFence::Pending, acts_at, is_dead);
BOOST_HANA_ADAPT_STRUCT(millrace::detail::LedgerPage, is_first, is_last, topics, watermarks, unfinished);

namespace millrace::detail {
namespace {

constexpr std::uint8_t ledger_format = 1;
constexpr std::size_t places_on_a_page = 1000;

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
    EffectFence& fence = begun[name];
    if (page.is_first) fence = {std::move(page.topics), std::move(page.watermarks)};
    fence.unfinished.insert(page.unfinished.begin(), page.unfinished.end());
    if (page.is_last) fences[name] = fence;
  });
  return fitted_to(plan, id_of, std::move(fences));
}

void write_ledger(const EffectFences& fences, OutputTopic& ledger) {
  for (const auto& [name, fence] : fences) {
    LedgerPage page{true, false, fence.topics, fence.watermarks};
    const auto turn_page = [&] {
      std::string value(1, static_cast<char>(ledger_format));
      append_stored(type_of<LedgerPage>(), &page, value);
      ledger.write({.key = name, .value = value, .partition = 0});
      page = {.is_first = false};
    };
    for (const auto& place : fence.unfinished) {
      if (page.unfinished.size() == places_on_a_page) turn_page();
      page.unfinished.emplace_back(place);
    }
    page.is_last = true;
    turn_page();
  }
}

}  // namespace millrace::detail
