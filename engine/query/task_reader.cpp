// It reads the formats that engine/operators/windows/ and engine/operators/processors/ set out.
#include <millrace/engine/query/task_reader.hpp>

#include <algorithm>
#include <deque>
#include <ranges>

#include <fmt/format.h>

#include <millrace/codec/binary/stored.hpp>
#include <millrace/engine/operators/tables/versions.hpp>
#include <millrace/engine/operators/windows/fixed_windows.hpp>
#include <millrace/engine/operators/windows/pane_key.hpp>
#include <millrace/engine/operators/windows/session_windows.hpp>

namespace millrace::detail {
namespace {

constexpr std::size_t hasty_reads = 64;

// An entry's value on disk.
struct Marked {
  explicit Marked(std::string_view value) {
    wire::Reader reader(value);
    marks = Store::read_marks(reader);
    object = reader.rest();
  }

  [[nodiscard]] std::string text() const {
    std::string held;
    read_stored(type_of<std::string>(), object, &held);
    return held;
  }

  decltype(Entry::marks) marks;
  std::string_view object;
};

struct FoundPane {
  Span windows;
  std::string object;
  /// The first window that this pane or a later one has.
  std::int64_t earliest = 0;
};

std::string merged(const Aggregator& aggregator, const std::vector<const FoundPane*>& parts) {
  if (parts.size() == 1) return parts.front()->object;
  const Scratch whole(aggregator);
  const Scratch part(aggregator);
  for (const FoundPane* pane : parts) {
    read_stored(aggregator.layout(), pane->object, part.get(), aggregator.initial());
    aggregator.merge(whole.get(), part.get());
  }
  std::string stored;
  append_stored(aggregator.layout(), whole.get(), stored);
  return stored;
}

}  // namespace

TaskReader::TaskReader(const ReadableStore& store, const TaskSnapshot& view, const StoreQuery& question,
                       Urgency urgency)
    : store_(store),
      view_(view),
      question_(question),
      urgency_(urgency),
      from_(question.from.value_or(Grid::below_all)),
      to_(question.to.value_or(Grid::above_all)) {}

std::string TaskReader::part(char dead_letter) const { return TaskState::prefix_of(store_.name(), dead_letter); }

void TaskReader::spend() {
  if (urgency_ == Urgency::at_once && ++spent_ > hasty_reads) throw TakesLonger();
}

KeyResult TaskReader::read(std::string_view key) {
  KeyResult holding{.key = {std::string(key)}, .partition = 0};
  if (store_.windows == nullptr) {
    question_.at ? read_version(key, holding) : read_row(key, holding);
    return holding;
  }
  if (store_.description->retention) read_retained(key, holding);
  if (holding.next_from) return holding;
  if (store_.windows->shape.is_session) read_sessions(key, holding);
  if (store_.windows->shape.on_grid()) read_panes(key, holding);
  return holding;
}

// Windows come in the order of their starts, as a key's closed ones all start before its open ones.
bool TaskReader::has_room(std::int64_t start, KeyResult& into) const {
  if (into.cells.size() == most_windows || (!into.cells.empty() && answer_limit_.used_up())) into.next_from = start;
  return !into.next_from;
}

void TaskReader::add(ResultCell window, KeyResult& into) {
  answer_limit_.take(window);
  into.cells.push_back(std::move(window));
}

void TaskReader::read_row(std::string_view key, KeyResult& into) const {
  if (const std::optional<std::string> value = view_.backend().get(part(StoredRows::part).append(key)))
    into.cells.push_back({0, 0, false, {std::string(Marked(*value).object)}});
}

void TaskReader::read_version(std::string_view key, KeyResult& into) const {
  const Duration retention = *store_.versions->retention;
  const Time earliest = held_back(view_.watermark_read(store_.node), retention);
  if (time_at(*question_.at) < earliest) {
    throw NotRetained(fmt::format("store '{}' retains its rows' versions for {}, and so has none for times before {}",
                                  store_.name(), to_string(retention), to_string(earliest)));
  }
  const std::string row = TaskState::prefix_of(store_.versions->name, StoredRows::part).append(key);
  const auto cursor = view_.backend().scan(row, Versions::place_of(row, time_at(*question_.at)));
  if (!cursor->valid()) {
    if (view_.backend().scan(row, row)->valid() || !view_.backend().get(part(StoredRows::part).append(key))) return;
    throw NotRetained(fmt::format("that row has not changed since store '{}' began to retain versions", store_.name()));
  }
  const Marked version(cursor->value());
  if (!Versions::is_delete(version.marks)) into.cells.push_back({0, 0, false, {std::string(version.object)}});
}

void TaskReader::read_retained(std::string_view key, KeyResult& into) {
  const std::string own = part(WindowOutput::retained_part).append(key);
  std::string first = own;
  wire::append_sortable(from_, first);
  for (const auto cursor = view_.backend().scan(own, first); cursor->valid(); cursor->next()) {
    spend();
    const Marked result(cursor->value());
    const std::int64_t start = result.marks[0];
    if (start < from_) continue;
    if (start >= to_ || !has_room(start, into)) return;
    add({start, wire::get_sortable(cursor->key(), own.size()), true, {result.text()}}, into);
  }
}

void TaskReader::read_sessions(std::string_view key, KeyResult& into) {
  const std::string own = part(SessionWindows::sessions_part).append(key);
  std::string latest = own;
  wire::append_sortable(~(to_ - 1), latest);
  std::deque<ResultCell> earliest;
  for (const auto cursor = view_.backend().scan(own, latest); cursor->valid(); cursor->next()) {
    spend();
    const std::int64_t start = ~wire::get_sortable(cursor->key(), own.size());
    if (start < from_) break;
    const Marked session(cursor->value());
    earliest.push_front({start, session.marks[0], false, {std::string(session.object)}});
    if (earliest.size() > most_windows + 1) earliest.pop_back();
  }
  for (ResultCell& session : earliest) {
    if (!has_room(session.start, into)) return;
    add(std::move(session), into);
  }
}

const PaneListing& TaskReader::panes() const {
  if (const PaneListing* known = view_.panes(store_.node)) return *known;
  if (urgency_ == Urgency::at_once) throw TakesLonger();
  PaneListing listing{.closing_start = Grid::below_all};
  if (const auto saved = view_.backend().get(part(FixedWindows::progress_part).append(FixedWindows::closing_name))) {
    const Marked sweep(*saved);
    listing = {.closing_start = sweep.marks[0], .closing_key = sweep.text()};
  }
  const std::string head = part(FixedWindows::panes_part);
  // Below the window that is closing there are only deleted entries.
  const auto cursor = view_.backend().scan(head, head + pane_key::make({Grid::below_all, listing.closing_start}));
  while (cursor->valid()) {
    const Span span = listing.spans.emplace_back(pane_key::span(cursor->key().substr(head.size())));
    cursor->seek(head + pane_key::make({span.first + 1, span.last}));
  }
  return view_.remember(store_.node, std::move(listing));
}

void TaskReader::read_panes(std::string_view key, KeyResult& into) {
  const Grid grid(store_.windows->shape);
  const PaneListing& listing = panes();
  std::int64_t start = FixedWindows::first_unclosed(grid, listing.closing_start, listing.closing_key, key);
  if (from_ > start) start = grid.next(grid.start_before(from_ - 1));

  std::vector<FoundPane> found;
  const std::string head = part(FixedWindows::panes_part);
  for (const Span span : listing.spans) {
    if (span.last < start || span.first >= to_) continue;
    spend();
    if (const std::optional<std::string> value = view_.backend().get(head + pane_key::make(span, key)))
      found.push_back({span, std::string(Marked(*value).object)});
  }
  std::int64_t earliest = Grid::above_all;
  for (FoundPane& pane : std::views::reverse(found)) pane.earliest = earliest = std::min(earliest, pane.windows.first);

  std::vector<const FoundPane*> parts;
  for (auto pane = found.begin(); pane != found.end();) {
    start = std::max(start, pane->earliest);
    if (start >= to_ || !has_room(start, into)) return;
    parts.clear();
    for (auto later = pane; later != found.end() && later->earliest <= start; ++later) {
      spend();
      if (later->windows.first <= start) parts.push_back(&*later);
    }
    add({start, grid.end_of(start), false, {merged(*store_.windows->aggregator, parts)}}, into);
    start = grid.next(start);
    while (pane != found.end() && pane->windows.last < start) ++pane;
  }
}

std::set<std::string> TaskReader::keys(std::size_t most) {
  std::set<std::string> keys;
  if (store_.windows == nullptr) {
    add_keys(part(StoredRows::part), 0, most, keys);
    return keys;
  }
  if (store_.description->retention) add_keys(part(WindowOutput::retained_part), wire::sortable_size, most, keys);
  if (store_.windows->shape.is_session) add_keys(part(SessionWindows::sessions_part), wire::sortable_size, most, keys);
  if (!store_.windows->shape.on_grid()) return keys;
  for (const Span span : panes().spans) {
    if (span.last >= from_ && span.first < to_)
      add_keys(part(FixedWindows::panes_part) + pane_key::make(span), 0, most, keys);
  }
  return keys;
}

// Of the entries whose keys are `head`, a record's key and a tail.
void TaskReader::add_keys(const std::string& head, std::size_t tail_size, std::size_t most,
                          std::set<std::string>& keys) const {
  const std::string prefix = head + question_.prefix.data;
  const std::string first = question_.after ? std::max(prefix, after_prefix(head + question_.after->data)) : prefix;
  for (const auto cursor = view_.backend().scan(prefix, first); cursor->valid();) {
    const std::string key(cursor->key().substr(head.size(), cursor->key().size() - head.size() - tail_size));
    if (keys.size() == most && key >= *keys.rbegin()) return;
    if (keys.insert(key).second && keys.size() > most) keys.erase(std::prev(keys.end()));
    tail_size == 0 ? cursor->next() : cursor->seek(after_prefix(head + key));
  }
}

}  // namespace millrace::detail
