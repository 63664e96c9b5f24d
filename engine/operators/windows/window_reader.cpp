#include <algorithm>
#include <deque>
#include <ranges>

#include <millrace/engine/graph/stored_value.hpp>
#include <millrace/engine/operators/collections/queried_elements.hpp>
#include <millrace/engine/operators/windows/fixed_windows.hpp>
#include <millrace/engine/operators/windows/nodes.hpp>
#include <millrace/engine/operators/windows/pane_key.hpp>
#include <millrace/engine/operators/windows/session_windows.hpp>
#include <millrace/engine/query/store_reader.hpp>
#include <millrace/engine/query/task_reader.hpp>

namespace millrace::detail {
namespace {

/// The spans of a fixed-window store's panes, and the position of its closing scan. Each snapshot caches one.
struct PaneListing final : TaskSnapshot::Index {
  /// Sorted as panes are. It has the panes of the runs too.
  std::vector<Span> spans;
  RunDirectory runs;
  std::int64_t closing_start = Grid::below_all;
  std::string closing_key;
};

struct FoundPane {
  Span windows;
  std::string object;
  Spills spills;
  /// The earliest window of this pane and of all the panes after it.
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

/// Reads one task's windows for one query.
class WindowScan {
 public:
  WindowScan(const WindowedAggregate& aggregate, TaskReader& task)
      : aggregate_(aggregate),
        task_(task),
        elements_(task, *aggregate.aggregator, aggregate.aggregator->traits().collections),
        from_(task.query().from.value_or(Grid::below_all)),
        to_(task.query().to.value_or(Grid::above_all)) {}

  // A key's closed windows all start before its open ones, so this finds them in the order of their starts.
  void read(std::string_view key, KeyResult& into) {
    if (retains()) read_retained(key, into);
    if (into.next_from) return;
    if (aggregate_.shape.is_session) read_sessions(key, into);
    if (aggregate_.shape.on_grid()) read_panes(key, into);
  }

  void list_keys(std::size_t most, std::set<std::string>& keys) const {
    if (retains()) task_.add_keys(task_.prefix_of(WindowOutput::retained_part), wire::sortable_size, most, keys);
    if (aggregate_.shape.is_session)
      task_.add_keys(task_.prefix_of(SessionWindows::sessions_part), wire::sortable_size, most, keys);
    if (!aggregate_.shape.on_grid()) return;
    for (const Span span : panes().spans) {
      if (span.last >= from_ && span.first < to_)
        task_.add_keys(task_.prefix_of(FixedWindows::panes_part) + pane_key::make(span), 0, most, keys);
    }
    for (const auto& [run, bytes] : panes().runs) {
      if (run.pane.last >= from_ && run.pane.first < to_) list_keys_of(run, most, keys);
    }
  }

 private:
  [[nodiscard]] bool retains() const { return task_.store().description->retention.has_value(); }

  [[nodiscard]] RunCursor read_run(const Run& run, std::string_view from) const {
    return {PartReader(task_.state(), task_.prefix_of(Run::blocks_part)), run, from};
  }

  void list_keys_of(const Run& run, std::size_t most, std::set<std::string>& keys) const {
    const StoreQuery& query = task_.query();
    const std::string& prefix = query.prefix.data;
    for (RunCursor cursor = read_run(run, query.after ? std::max(prefix, query.after->data) : prefix);
         cursor.valid() && cursor.key().starts_with(prefix); cursor.next()) {
      if (query.after && cursor.key().starts_with(query.after->data)) continue;
      if (!TaskReader::offer_key(cursor.key(), most, keys)) return;
    }
  }

  void read_retained(std::string_view key, KeyResult& into) {
    const std::string own = task_.prefix_of(WindowOutput::retained_part).append(key);
    std::string first = own;
    wire::append_sortable(from_, first);
    std::optional<Grid> steps;
    if (aggregate_.shape.cumulates()) steps.emplace(aggregate_.shape);
    for (const auto cursor = task_.state().scan(own, first); cursor->valid(); cursor->next()) {
      task_.count_read();
      const StoredValue result(cursor->value());
      const WindowBounds bounds{time_at(result.marks[0]), time_at(wire::get_sortable(cursor->key(), own.size()))};
      const std::int64_t start = steps ? steps->window_with(bounds) : millis(bounds.start);
      if (start < from_) continue;
      if (start >= to_ || !task_.has_room(start, into)) return;
      const std::string text = result.text();
      RetainedResult retained(result.marks, text);
      task_.add_window({millis(bounds.start),
                        millis(bounds.end),
                        true,
                        {std::string(retained.accumulator)},
                        std::move(retained.spilled)},
                       into);
    }
  }

  void read_sessions(std::string_view key, KeyResult& into) {
    const std::string own = task_.prefix_of(SessionWindows::sessions_part).append(key);
    std::string latest = own;
    wire::append_sortable(~(to_ - 1), latest);
    std::deque<ResultCell> earliest;
    for (const auto cursor = task_.state().scan(own, latest); cursor->valid(); cursor->next()) {
      task_.count_read();
      const std::int64_t start = ~wire::get_sortable(cursor->key(), own.size());
      if (start < from_) break;
      const StoredValue session(cursor->value());
      earliest.push_front({start, session.marks[0], false, {std::string(session.object)}});
      if (earliest.size() > most_windows + 1) earliest.pop_back();
    }
    for (ResultCell& session : earliest) {
      if (!task_.has_room(session.start, into)) return;
      std::string owner(key);
      wire::append_sortable(~session.start, owner);
      elements_.complete(owner, session);
      task_.add_window(std::move(session), into);
    }
  }

  [[nodiscard]] const PaneListing& panes() const {
    const std::size_t node = task_.store().node;
    if (const TaskSnapshot::Index* known = task_.snapshot().index_of(node))
      return static_cast<const PaneListing&>(*known);
    task_.allow_long_work();
    PaneListing listing;
    if (const auto saved =
            task_.state().get(task_.prefix_of(FixedWindows::progress_part).append(FixedWindows::closing_name))) {
      const StoredValue scan(*saved);
      listing.closing_start = scan.marks[0];
      listing.closing_key = scan.text();
    }
    const std::string head = task_.prefix_of(FixedWindows::panes_part);
    // The panes before the window that is closing have all been deleted, so skip them.
    const auto cursor = task_.state().scan(head, head + pane_key::make({Grid::below_all, listing.closing_start}));
    while (cursor->valid()) {
      const Span span = listing.spans.emplace_back(pane_key::span(cursor->key().substr(head.size())));
      cursor->seek(head + pane_key::make({span.first + 1, span.last}));
    }
    listing.runs = read_run_directory(PartReader(task_.state(), task_.prefix_of(Run::directory_part)));
    for (const auto& [run, bytes] : listing.runs) listing.spans.push_back(run.pane);
    std::ranges::sort(listing.spans, {}, [](Span span) { return std::pair(span.last, span.first); });
    listing.spans.erase(std::ranges::unique(listing.spans).begin(), listing.spans.end());
    return static_cast<const PaneListing&>(
        task_.snapshot().keep_index(node, std::make_unique<PaneListing>(std::move(listing))));
  }

  void read_panes(std::string_view key, KeyResult& into) {
    const Grid grid(aggregate_.shape);
    const PaneListing& listing = panes();
    std::int64_t start = FixedWindows::first_unclosed(grid, listing.closing_start, listing.closing_key, key);
    if (from_ > start) start = grid.next(grid.start_before(from_ - 1));

    std::vector<FoundPane> found;
    const std::string head = task_.prefix_of(FixedWindows::panes_part);
    for (const Span span : listing.spans) {
      if (span.last < start || span.first >= to_) continue;
      task_.count_read();
      const std::string pane = pane_key::make(span, key);
      if (const std::optional<std::string> value = task_.state().get(head + pane))
        elements_.find(pane, found.emplace_back(span, std::string(StoredValue(*value).object)).spills);
      for (const auto& [run, bytes] : runs_of(listing.runs, span)) {
        task_.count_read();
        if (const RunCursor cursor = read_run(run, key); cursor.valid() && cursor.key() == key)
          found.emplace_back(span, std::string(cursor.accumulator()));
      }
    }
    std::int64_t earliest = Grid::above_all;
    for (FoundPane& pane : std::views::reverse(found))
      pane.earliest = earliest = std::min(earliest, pane.windows.first);

    std::vector<const FoundPane*> parts;
    for (auto pane = found.begin(); pane != found.end();) {
      start = std::max(start, pane->earliest);
      if (start >= to_ || !task_.has_room(start, into)) return;
      parts.clear();
      for (auto later = pane; later != found.end() && later->earliest <= start; ++later) {
        task_.count_read();
        if (later->windows.first <= start) parts.push_back(&*later);
      }
      ResultCell window{
          millis(grid.bounds(start).start), grid.end_of(start), false, {merged(*aggregate_.aggregator, parts)}};
      Spills spills;
      for (const FoundPane* part : parts) spills.insert(spills.end(), part->spills.begin(), part->spills.end());
      elements_.complete(spills, window);
      task_.add_window(std::move(window), into);
      // Cumulating windows that end after the key's latest record all have the same value, so only the first is shown.
      const auto starts_later = [&](const FoundPane& later) { return later.windows.first > start; };
      if (grid.cumulates && std::none_of(pane, found.end(), starts_later)) return;
      start = grid.next(start);
      while (pane != found.end() && pane->windows.last < start) ++pane;
    }
  }

  const WindowedAggregate& aggregate_;
  TaskReader& task_;
  QueriedElements elements_;
  /// The query asks for the windows that start in `[from_, to_)`.
  std::int64_t from_;
  std::int64_t to_;
};

class WindowStoreReader final : public StoreReader {
 public:
  explicit WindowStoreReader(const WindowedAggregate& aggregate) : aggregate_(aggregate) {}

  [[nodiscard]] bool has_windows() const override { return true; }
  [[nodiscard]] const ObjectType& keys() const override { return *aggregate_.aggregator->traits().key_objects; }
  [[nodiscard]] const Type* values() const override { return aggregate_.aggregator->traits().result; }

  void read(TaskReader& task, std::string_view key, KeyResult& into) const override {
    WindowScan(aggregate_, task).read(key, into);
  }

  void list_keys(TaskReader& task, std::size_t most, std::set<std::string>& keys) const override {
    WindowScan(aggregate_, task).list_keys(most, keys);
  }

  void present(const KeyResult& found, const Outlet& outlet) const override {
    const Aggregator& aggregator = *aggregate_.aggregator;
    const Scratch accumulator(aggregator);
    for (const ResultCell& cell : found.cells) {
      read_stored(aggregator.layout(), cell.object.data, accumulator.get(), aggregator.initial());
      set_spilled_counts(aggregator.traits().collections, cell.spilled, accumulator.get());
      aggregator.send(outlet, RecordInfo(), found.key.data, {time_at(cell.start), time_at(cell.end)}, cell.final,
                      accumulator.get());
    }
  }

 private:
  const WindowedAggregate& aggregate_;
};

}  // namespace

std::shared_ptr<const StoreReader> WindowsDefinition::reader_of(const OperatorNode& /*node*/,
                                                                const StoreDescription& /*store*/) const {
  return std::make_shared<WindowStoreReader>(aggregate);
}

}  // namespace millrace::detail
