// The parts of the store:
//
//   'w'  key: see pane_key.hpp; object: the accumulator
//   'p'  key: "closing" or "on time"; marks: that scan's start; object: a string, that scan's key
//        key: "sealed"; marks: the first window that an import has left open
//
// An accumulator with collections adds the parts in engine/operators/collections/element_store.cpp.
#include <millrace/engine/operators/windows/fixed_windows.hpp>

#include <algorithm>

#include <millrace/engine/operators/windows/pane_key.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {
namespace {

// One roll-up merges this many panes, or this many smaller roll-ups.
constexpr std::int64_t roll_up_factor = 4;
// In windows of fewer hops, rolling up costs more than it saves.
constexpr std::int64_t least_hops_to_roll_up = 24;

}  // namespace

struct FixedWindows::PaneCursor {
  Store::Cursor cursor;
  Span pane;
  /// No later window needs the entry at the cursor.
  bool spent = false;

  [[nodiscard]] std::string_view key() const { return pane_key::record_key(cursor.entry()->key()); }
};

FixedWindows::FixedWindows(TaskContext& context, WindowedAggregate aggregate, std::optional<Duration> retention)
    : WindowStore(context, std::move(aggregate)),
      grid_(aggregate_.shape),
      shares_panes_(aggregate_.emit == Emit::final && aggregator_.traits().combines),
      panes_(context.state.open(aggregate_.name, panes_part, aggregator_)),
      progress_(context.state.open(aggregate_.name, progress_part, object_type<std::string>())),
      output_(context, aggregate_, retention, *this),
      closing_(load(closing_name, true)),
      on_time_(load("on time", false)),
      first_unsealed_(load("sealed", false).start),
      merged_(aggregator_) {}

FixedWindows::Scan FixedWindows::load(std::string_view name, bool closes) {
  Entry* saved = progress_.find(name);
  if (saved == nullptr) return {name, closes};
  return {name, closes, saved->marks[0], saved->as<std::string>()};
}

void FixedWindows::save(const Scan& scan) {
  Entry& entry = progress_.update(scan.name);
  entry.marks[0] = scan.start;
  entry.as<std::string>() = scan.key;
}

std::int64_t FixedWindows::first_accepting() const {
  return std::max(first_unsealed_, closing_.key.empty() ? closing_.start : grid_.next(closing_.start));
}

// Returns those of a record's windows that still accept records, and tells the scans about them. If there are none,
// `first` is beyond `last`.
inline Span FixedWindows::accept(Span windows) {
  windows.first = std::max(windows.first, first_accepting());
  if (windows.first > windows.last) return windows;
  closing_.earliest = std::min(closing_.earliest, windows.first);
  on_time_.earliest = std::min(on_time_.earliest, windows.first);
  const std::int64_t lowest_last = shares_panes_ ? windows.last : windows.first;
  closing_.index.search_again_from(lowest_last);
  on_time_.index.search_again_from(lowest_last);
  return windows;
}

inline void FixedWindows::update(const HashedKey& key, const Record& record) {
  Entry& entry = panes_.update(key);
  if (aggregate_.takes_partials) {
    aggregator_.merge(entry.object(), record.value_as<Partial>().accumulator);
  } else {
    aggregator_.add(entry.object(), record);
  }
  after_change(entry);
  if (aggregate_.emit == Emit::updates) {
    output_.note_change(entry);
  } else if (aggregate_.emit == Emit::on_time) {
    const std::int64_t start = pane_key::span(key.bytes).first;
    if (start < on_time_.start) output_.send_early(pane_key::record_key(key.bytes), bounds(start), whole(entry));
  }
}

void FixedWindows::receive(const Record& record, int /*input*/) {
  const Span windows = accept(aggregate_.takes_partials ? record.value_as<Partial>().span : grid_.taking(record.info));
  if (windows.first > windows.last) return note_closed_window(counters_, aggregate_.name);
  pane_key::assign(key_, windows);
  if (aggregate_.takes_partials) {
    key_.append(record.value_as<Partial>().key);
  } else {
    aggregator_.append_key_of(record, key_);
  }
  if (shares_panes_) return update(HashedKey(key_), record);
  for (std::int64_t start = windows.first; start <= windows.last; start = grid_.next(start)) {
    pane_key::set_span(key_, {start, start});
    update(HashedKey(key_), record);
  }
}

void FixedWindows::receive_batch(Records records, int input) {
  const bool has_one_pane_each = shares_panes_ || grid_.hop == grid_.size;
  if (!has_one_pane_each || aggregate_.takes_partials) return Operator::receive_batch(records, input);
  const auto pane_of = [this](const Record& record) { return accept(grid_.taking(record.info)); };
  batch_.process(records, panes_.cached(), pane_of, [this](const Record& record, const HashedKey& key) {
    const Span windows = pane_key::span(key.bytes);
    windows.first > windows.last ? note_closed_window(counters_, aggregate_.name) : update(key, record);
  });
}

void FixedWindows::flush() {
  output_.take_changed(panes_, [&](Entry& entry) {
    output_.send_early(pane_key::record_key(entry.key()), bounds(pane_key::span(entry.key()).first), whole(entry));
  });
}

Time FixedWindows::advance(const Advance& advance) {
  output_.withhold_partial(advance);
  const Time passed = held_back(advance.watermark, aggregate_.shape.lateness);
  if (!run(closing_, grid_.first_open(advance.watermark), advance.effort)) {
    return std::min(passed, bounds(closing_.earliest).end - Duration(1));
  }
  if (aggregate_.emit == Emit::on_time) {
    const std::int64_t limit = grid_.first_ending_after(advance.watermark);
    if (run(on_time_, limit, advance.effort) && on_time_.start < limit) {
      on_time_.start = limit;
      save(on_time_);
    }
  }
  output_.expire(advance);
  erase_dropped_elements(advance);
  return passed;
}

Time FixedWindows::due_at() const {
  const auto first_end = [&](const Scan& scan) {
    if (scan.earliest == Grid::below_all) return time_before_all;
    return scan.earliest == Grid::above_all ? time_after_all : bounds(scan.earliest).end;
  };
  return std::min({held_back(first_end(closing_), -aggregate_.shape.lateness),
                   aggregate_.emit == Emit::on_time ? first_end(on_time_) : time_after_all, output_.due_at(), elements_due_at()});
}

void FixedWindows::list(const Visit& visit) {
  visit_all(panes_, [&](Entry& entry) {
    const std::string_view key = pane_key::record_key(entry.key());
    const Span pane = pane_key::span(entry.key());
    const std::int64_t first = std::max(pane.first, first_unclosed(grid_, closing_.start, closing_.key, key));
    if (first > pane.last) return;
    visit_with_elements(
        {.key = key, .bounds = bounds(first), .last_start = time_at(pane.last), .accumulator = entry.object()},
        entry.key(), visit);
  });
  output_.list_retained(visit);
}

void FixedWindows::put(const StoredWindow& window) {
  if (window.kind == StoredWindow::Kind::retained) return output_.retain(window.key, window.bounds, window.accumulator);
  const auto put_pane = [&](Span pane) {
    const std::string key = pane_key::make(pane, window.key);
    const bool is_new = panes_.find(key) == nullptr;
    if (!is_new && !aggregator_.traits().merges)
      throw BadRecord("an earlier line has the same key and window, and the aggregate has no merge function");
    Entry& entry = panes_.update(key);
    is_new ? aggregator_.layout().assign(entry.object(), window.accumulator)
           : aggregator_.merge(entry.object(), window.accumulator);
    after_change(entry);
  };
  const Span windows{millis(window.bounds.start), millis(window.last_start)};
  if (shares_panes_) return put_pane(windows);
  for (std::int64_t start = windows.first; start <= windows.last; start = grid_.next(start)) put_pane({start, start});
}

Time FixedWindows::closed_to() const {
  return first_accepting() == Grid::below_all ? time_before_all : bounds(grid_.start_before(first_accepting() - 1)).end;
}

void FixedWindows::close_to(Time time) {
  first_unsealed_ = std::max(first_unsealed_, grid_.first_ending_after(time));
  save({.name = "sealed", .start = first_unsealed_});
}

// Scans the windows that start before `limit`. Returns false if the effort ran out first.
bool FixedWindows::run(Scan& scan, std::int64_t limit, std::size_t& effort) {
  // A window that was begun is always finished, even if a longer lateness has since moved the limit back.
  while (scan.earliest < limit || !scan.key.empty()) {
    if (scan.key.empty() || scan.panes.empty()) {
      scan.earliest = scan.index.next_window(panes_, scan.start, grid_.size, scan.panes);
    }
    if (!scan.key.empty() && scan.earliest > scan.start) scan.key.clear();
    if (scan.earliest >= limit && scan.key.empty()) break;
    if (effort == 0) return false;
    if (scan.key.empty()) scan.start = scan.earliest;
    const bool is_done = pass_window(scan, effort);
    if (is_done) scan.earliest = scan.start = grid_.next(scan.start);
    save(scan);
    if (!is_done) return false;
  }
  return true;
}

// Sends one window's results, by merging its panes in key order. Returns false if the effort ran out first.
bool FixedWindows::pass_window(Scan& scan, std::size_t& effort) {
  std::vector<PaneCursor> cursors;
  for (const Span pane : scan.panes) {
    Store::Cursor cursor = panes_.scan(pane_key::make(pane, scan.key), pane_key::head_size);
    if (cursor.entry() != nullptr) {
      cursors.push_back({std::move(cursor), pane});
    } else if (scan.key.empty()) {
      scan.index.erase(pane);
    }
  }
  // A heap with the lowest key on top and, for one key, the earliest pane.
  std::vector<PaneCursor*> heap;
  heap.reserve(cursors.size());
  for (PaneCursor& cursor : cursors) heap.push_back(&cursor);
  const auto later = [](const PaneCursor* one, const PaneCursor* other) {
    const int order = one->key().compare(other->key());
    return order != 0 ? order > 0 : one > other;
  };
  std::ranges::make_heap(heap, later);

  const WindowBounds window = bounds(scan.start);
  const std::optional<Span> shared = roll_up_after(scan.start);
  std::vector<PaneCursor*> parts;
  while (!heap.empty()) {
    scan.key = heap.front()->key();
    if (effort == 0) return false;
    for (parts.clear(); !heap.empty() && heap.front()->key() == scan.key; heap.pop_back()) {
      parts.push_back(heap.front());
      parts.back()->spent = scan.closes && parts.back()->pane.last == scan.start;
      std::ranges::pop_heap(heap, later);
    }

    effort -= std::min(effort, parts.size());  // Each may have been loaded from disk.

    const void* accumulator = parts.front()->cursor.entry()->object();
    try {
      spills_.clear();
      for (const PaneCursor* part : parts) {
        if (elements_) elements_->find(part->cursor.entry()->key(), spills_);
      }
      if (parts.size() > 1) {
        accumulator = merged_.reset();
        for (const PaneCursor* part : parts) aggregator_.merge(merged_.get(), part->cursor.entry()->object());
        // Spilled elements belong to one pane, and a roll-up might need them in two.
        if (shared && spills_.empty()) roll_up(parts, *shared, scan);
      }
      if (elements_) accumulator = elements_->whole(spills_, accumulator);
    } catch (...) {
      output_.rethrow(scan.key, window);
    }
    if (scan.closes) {
      output_.send_final(scan.key, window, accumulator);
    } else {
      output_.send_early(scan.key, window, accumulator);
    }

    for (PaneCursor* part : parts) {
      if (part->spent) {
        drop_elements(*part->cursor.entry());
        panes_.erase(*part->cursor.entry());
      }
      part->cursor.next();
      if (part->cursor.entry() == nullptr) continue;
      heap.push_back(part);
      std::ranges::push_heap(heap, later);
    }
  }
  scan.key.clear();
  return true;
}

// If it is time to roll up this window's newest panes, returns the later windows that contain all of those panes.
std::optional<Span> FixedWindows::roll_up_after(std::int64_t start) const {
  const std::int64_t hops = grid_.size / grid_.hop;
  if (!shares_panes_ || grid_.calendar || hops < least_hops_to_roll_up) return std::nullopt;
  const std::int64_t number = (start - grid_.offset) / grid_.hop + hops;
  std::int64_t count = 1;
  while (count <= hops / 2 / roll_up_factor && number % (count * roll_up_factor) == 0) count *= roll_up_factor;
  if (count == 1) return std::nullopt;
  return Span{start + grid_.hop, start + (hops - count) * grid_.hop};
}

// `parts` are one key's panes in the window that is closing. Rolls up those that all the `shared` windows contain.
void FixedWindows::roll_up(std::span<PaneCursor* const> parts, Span shared, Scan& scan) {
  const auto lasts = [&](const PaneCursor* part) { return part->pane.last >= shared.last; };
  if (std::ranges::count_if(parts, lasts) < 2) return;
  const auto merge_into = [&](Span pane, const void* accumulator) {
    scan.index.insert(pane);
    pane_key::assign(key_, pane);
    Entry& entry = panes_.update(key_.append(scan.key));
    aggregator_.merge(entry.object(), accumulator);
    after_change(entry);
  };
  for (PaneCursor* part : parts) {
    if (!lasts(part)) continue;
    const void* const accumulator = part->cursor.entry()->object();
    merge_into(shared, accumulator);
    if (part->pane.last > shared.last) merge_into({grid_.next(shared.last), part->pane.last}, accumulator);
    part->spent = true;
  }
}

}  // namespace millrace::detail
