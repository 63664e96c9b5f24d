#include <millrace/engine/operators/windows/pane_index.hpp>

#include <algorithm>

#include <millrace/engine/operators/windows/pane_key.hpp>

namespace millrace::detail {

std::int64_t PaneIndex::next_window(Store& store, std::int64_t start, std::int64_t size, std::vector<Span>& panes) {
  for (auto span = spans_.begin(); span != spans_.end() && span->first < start;) {
    span = span->second < start ? spans_.erase(span) : std::next(span);
  }
  const auto earliest = [&] { return spans_.empty() ? Grid::above_all : std::max(spans_.begin()->first, start); };

  Span from{Grid::below_all, std::max(searched_to_, start)};
  while (from.last - earliest() < size) {
    const Entry* entry = store.scan(pane_key::make(from)).entry();
    if (entry == nullptr) break;
    const Span pane = pane_key::span(entry->key());
    insert(pane);
    from = {pane.first + 1, pane.last};
  }
  searched_to_ = from.last;

  panes.clear();
  for (const auto& [first, last] : spans_) {
    if (first > earliest()) break;
    panes.push_back({first, last});
  }
  std::ranges::stable_sort(panes, {}, &Span::last);
  return earliest();
}

}  // namespace millrace::detail
