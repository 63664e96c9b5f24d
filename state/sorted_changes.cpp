// Keys share long prefixes and are scattered over a large buffer, which makes comparing them slow. So they are sorted
// seven bytes at a time, by a number that is kept beside the pointer. Only runs of keys that tie go on to the next
// seven bytes.
#include <millrace/state/sorted_changes.hpp>

#include <algorithm>
#include <span>

namespace millrace::detail {
namespace {

constexpr std::size_t digit_bytes = 7;

// Packs up to seven bytes, padded with zeros, and then their count. The count makes a key sort before any longer key
// that starts with it.
std::uint64_t digit_of(std::string_view rest) {
  std::uint64_t bits = 0;
  const std::size_t size = rest.copy(reinterpret_cast<char*>(&bits), digit_bytes);
  return wire::to_big_endian(bits) | size;
}

}  // namespace

SortedChanges::SortedChanges(const Changes& changes) : end_(changes.packed_.data() + changes.bytes()) {
  items_.reserve(changes.size());
  for (wire::Reader reader(changes.packed_); !reader.done();) {
    items_.push_back({.start = &reader.rest().front()});
    Changes::visit_one(reader, [](auto /*key*/, auto /*value*/) {});
  }

  std::vector<std::pair<std::span<Item>, std::size_t>> ties{{items_, 0}};
  while (!ties.empty()) {
    auto [items, depth] = ties.back();
    ties.pop_back();
    for (Item& item : items) item.digit = digit_of(wire::Reader({item.start, end_}).bytes().substr(depth));
    if (!std::ranges::is_sorted(items, {}, &Item::digit)) std::ranges::sort(items, {}, &Item::digit);

    while (!items.empty()) {
      const std::uint64_t digit = items.front().digit;
      const std::span run(items.begin(), std::ranges::find_if(items, [&](Item item) { return item.digit != digit; }));
      items = items.subspan(run.size());
      if (run.size() == 1) continue;
      if ((digit & 0xff) == digit_bytes) {
        ties.emplace_back(run, depth + digit_bytes);
      } else {
        const Item last = std::ranges::max(run, {}, &Item::start);
        std::ranges::fill(run, Item());
        run.front() = last;
      }
    }
  }
}

}  // namespace millrace::detail
