// The parts of the store:
//
//   'w'  key: see pane_key.hpp; object: the accumulator
//   'p'  key: "closing" or "on time"; marks: that scan's start; object: a string, that scan's key
//        key: "sealed"; marks: the first window that an import has left open
//
// Runs add the parts in run_cursor.cpp. An accumulator with collections adds those in
// engine/operators/collections/element_store.cpp.
#include <millrace/engine/operators/windows/fixed_windows.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/binary/stored.hpp>
#include <millrace/engine/context/rethrow.hpp>
#include <millrace/engine/operators/segments/key_merge.hpp>
#include <millrace/engine/operators/windows/pane_key.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {
namespace {

// One roll-up merges this many panes, or this many smaller roll-ups.
constexpr std::int64_t roll_up_factor = 4;
// In windows of fewer hops, rolling up costs more than it saves.
constexpr std::int64_t least_hops_to_roll_up = 24;

// A live worker logs every entry that changes, so runs soon cost it less. A replay needs them only once the cache has
// overflowed.
std::size_t most_cached_pane_bytes(const TaskContext& context) {
  return context.environment.live() ? std::min(std::size_t{4} << 20, context.state.budget().limit / 16) : SIZE_MAX;
}

}  // namespace

FixedWindows::FixedWindows(TaskContext& context, WindowedAggregate aggregate, std::optional<Duration> retention)
    : WindowStore(context, std::move(aggregate)),
      grid_(aggregate_.shape),
      shares_panes_(aggregate_.emit == Emit::final && aggregator_.traits().combines),
      cumulates_panes_(shares_panes_ && grid_.cumulates && !grid_.takes_results),
      panes_(context.state.open(aggregate_.name, panes_part, aggregator_)),
      progress_(context.state.open(aggregate_.name, progress_part, object_type<std::string>())),
      output_(context, aggregate_, retention, *this),
      closing_(load(closing_name, true)),
      on_time_(load("on time", false)),
      first_unsealed_(load("sealed", false).start),
      merged_(aggregator_),
      decoded_(aggregator_),
      most_cached_bytes_(most_cached_pane_bytes(context)) {
  // An accumulator with collections cannot go into a run, because its spilled elements are found by its entry's key.
  // Cumulating windows read all their keys at each step anyway.
  // A long window reads its blocks again for each hop, so they stay in memory.
  if (shares_panes_ && !elements_ && !cumulates_panes_)
    runs_.emplace(context, aggregate_.name, aggregator_, rolls_up() ? Store::Keep::hot : Store::Keep::cold);
}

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

inline Entry& FixedWindows::pane_to_change(const HashedKey& key) {
  if (Entry* cached = panes_.update_if_cached(key)) return *cached;
  const bool goes_to_run = runs_ && (panes_.cached().bytes() > most_cached_bytes_ || panes_.may_be_on_disk(key.bytes));
  return goes_to_run ? runs_->update(key) : panes_.update(key);
}

inline void FixedWindows::update(const HashedKey& key, const Record& record) {
  Entry& entry = pane_to_change(key);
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
  const auto assign_key = [this](const Record& record, std::string& key) {
    pane_key::assign(key, accept(grid_.taking(record.info)));
    aggregator_.append_key_of(record, key);
  };
  batch_.process(records, panes_.cached(), assign_key, [this](const Record& record, const HashedKey& key) {
    const Span windows = pane_key::span(key.bytes);
    windows.first > windows.last ? note_closed_window(counters_, aggregate_.name) : update(key, record);
  });
}

void FixedWindows::flush() {
  if (runs_) runs_->flush();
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
  try {
    if (runs_) runs_->merge_some();
  } catch (...) {
    rethrow_about(fmt::format("store '{}', merging two accumulators", aggregate_.name));
  }
  return passed;
}

Time FixedWindows::due_at() const {
  const auto first_end = [&](const Scan& scan) {
    if (scan.earliest == Grid::below_all) return time_before_all;
    return scan.earliest == Grid::above_all ? time_after_all : bounds(scan.earliest).end;
  };
  return std::min({held_back(first_end(closing_), -aggregate_.shape.lateness),
                   aggregate_.emit == Emit::on_time ? first_end(on_time_) : time_after_all, output_.due_at(),
                   elements_due_at()});
}

void FixedWindows::list(const Visit& visit) {
  const auto visit_if_open = [&](Span pane, std::string_view key, void* accumulator) {
    const std::int64_t first = std::max(pane.first, first_unclosed(grid_, closing_.start, closing_.key, key));
    if (first > pane.last) return;
    visit_with_elements(
        {.key = key, .bounds = bounds(first), .last_start = time_at(pane.last), .accumulator = accumulator},
        pane_key::make(pane, key), visit);
  };
  visit_all(panes_, [&](Entry& entry) {
    visit_if_open(pane_key::span(entry.key()), pane_key::record_key(entry.key()), entry.object());
  });
  for (const auto& [run, bytes] : runs_ ? runs_->all() : RunDirectory()) {
    for (PaneCursor cursor(run.pane, runs_->read(run, "")); cursor.valid(); cursor.next())
      visit_if_open(run.pane, cursor.key(), accumulator_at(cursor));
  }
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
  const std::int64_t first = grid_.window_with(window.bounds);
  const Span windows{first, std::max(first, millis(window.last_start))};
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
    if (scan.key.empty() || scan.panes.empty()) find_next_window(scan, limit);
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

// Sets the scan's `earliest` and `panes`. Buffered records become runs only once their window starts before `limit`, so
// for a later window `panes` may lack them.
void FixedWindows::find_next_window(Scan& scan, std::int64_t limit) {
  if (runs_) {
    if (runs_->first_buffered() < limit) runs_->flush();
    for (const Span pane : runs_->take_new_panes()) scan.index.insert(pane);
  }
  scan.earliest = scan.index.next_window(panes_, scan.start, grid_.reach(), scan.panes);
  if (runs_) scan.earliest = std::min(scan.earliest, runs_->first_buffered());
}

// Sends one window's results, by merging its panes in key order. Returns false if the effort ran out first.
bool FixedWindows::pass_window(Scan& scan, std::size_t& effort) {
  std::vector<PaneCursor> cursors = open_panes(scan);
  const std::optional<Span> shared = roll_up_after(scan.start);
  KeyMerge<PaneCursor> keys(cursors);
  for (; keys.valid(); keys.next()) {
    scan.key = keys.key();
    if (effort == 0) break;
    const std::span<PaneCursor* const> parts = keys.cursors();
    for (PaneCursor* part : parts) part->spent = scan.closes && part->pane.last == scan.start;
    effort -= std::min(effort, parts.size());  // Each may have been loaded from disk.
    send_result(parts, shared, scan);

    for (const PaneCursor* part : parts) {
      if (Entry* entry = part->entry(); part->spent && entry != nullptr) {
        drop_elements(*entry);
        panes_.erase(*entry);
      }
    }
  }
  const bool is_done = !keys.valid();
  if (is_done) scan.key.clear();
  if (runs_) erase_spent_runs(cursors, scan, shared, is_done);
  return is_done;
}

// Returns cursors at `scan.key` in the panes of the scan's window.
std::vector<PaneCursor> FixedWindows::open_panes(Scan& scan) {
  std::vector<PaneCursor> cursors;
  for (const Span pane : scan.panes) {
    const std::size_t before = cursors.size();
    Store::Cursor entries = panes_.scan(pane_key::make(pane, scan.key), pane_key::head_size);
    if (entries.entry() != nullptr) cursors.emplace_back(pane, std::move(entries));
    if (runs_) {
      for (const auto& [run, bytes] : runs_of(runs_->all(), pane))
        cursors.emplace_back(pane, runs_->read(run, scan.key));
    }
    if (cursors.size() == before && scan.key.empty()) scan.index.erase(pane);
  }
  return cursors;
}

// An accumulator from a run is valid until the next call.
void* FixedWindows::accumulator_at(const PaneCursor& cursor) {
  if (Entry* entry = cursor.entry()) return entry->object();
  read_stored(aggregator_.layout(), cursor.run()->accumulator(), decoded_.get(), aggregator_.initial());
  return decoded_.get();
}

// Sends the result for `scan.key`, whose accumulators are at the cursors in `parts`.
void FixedWindows::send_result(std::span<PaneCursor* const> parts, std::optional<Span> shared, Scan& scan) {
  const WindowBounds window = bounds(scan.start);
  const void* accumulator = nullptr;
  try {
    const bool has_later_steps = cumulates_panes_ && scan.start < grid_.steps_around(scan.start).last;
    accumulator = has_later_steps ? cumulate(parts, scan) : merge_panes(parts, shared, scan);
  } catch (...) {
    output_.rethrow(scan.key, window);
  }
  scan.closes ? output_.send_final(scan.key, window, accumulator) : output_.send_early(scan.key, window, accumulator);
}

const void* FixedWindows::merge_panes(std::span<PaneCursor* const> parts, std::optional<Span> shared, Scan& scan) {
  spills_.clear();
  for (const PaneCursor* part : parts) {
    if (elements_) elements_->find(part->entry()->key(), spills_);
  }
  // Spilled elements belong to one pane, and a roll-up might need them in two.
  if (shared && spills_.empty()) roll_up(parts, *shared, scan);
  const void* accumulator = parts.size() == 1 ? accumulator_at(*parts.front()) : merged_.reset();
  if (parts.size() > 1) {
    for (const PaneCursor* part : parts) aggregator_.merge(merged_.get(), accumulator_at(*part));
  }
  return elements_ ? elements_->whole(spills_, accumulator) : accumulator;
}

// Moves a key's panes into the pane of the whole period, and returns that pane's accumulator.
const void* FixedWindows::cumulate(std::span<PaneCursor* const> parts, Scan& scan) {
  const Span period = grid_.steps_around(scan.start);
  if (parts.size() == 1 && parts.front()->pane == period) return whole(*parts.front()->entry());
  scan.index.insert(period);
  Entry& total = panes_.update(pane_key::make(period, scan.key));
  const auto add = [&](const void* accumulator) {
    aggregator_.merge(total.object(), accumulator);
    after_change(total);
  };
  for (PaneCursor* part : parts) {
    if (part->pane == period) continue;
    add(part->entry()->object());
    if (elements_) elements_->for_each_chunk(part->entry()->key(), add);
    part->spent = true;
  }
  return whole(total);
}

// Erases what has been read of the runs that no later window needs, or that have been rolled up.
void FixedWindows::erase_spent_runs(std::span<const PaneCursor> cursors, const Scan& scan, std::optional<Span> shared,
                                    bool is_done) {
  for (const PaneCursor& cursor : cursors) {
    const bool is_spent = cursor.pane.last == scan.start || (shared && cursor.pane.last >= shared->last);
    if (cursor.run() == nullptr || !is_spent) continue;
    runs_->erase_passed(*cursor.run());
    if (is_done) runs_->erase(cursor.pane);
  }
}

bool FixedWindows::rolls_up() const {
  const bool hops = !grid_.calendar && !grid_.cumulates && !grid_.takes_results;
  return shares_panes_ && hops && grid_.size / grid_.hop >= least_hops_to_roll_up;
}

// If it is time to roll up this window's newest panes, returns the later windows that contain all of those panes.
std::optional<Span> FixedWindows::roll_up_after(std::int64_t start) const {
  if (!rolls_up()) return std::nullopt;
  const std::int64_t hops = grid_.size / grid_.hop;
  const std::int64_t number = (start - grid_.offset) / grid_.hop + hops;
  std::int64_t count = 1;
  while (count <= hops / 2 / roll_up_factor && number % (count * roll_up_factor) == 0) count *= roll_up_factor;
  if (count == 1) return std::nullopt;
  return Span{start + grid_.hop, start + (hops - count) * grid_.hop};
}

// `parts` are one key's panes in the window that is closing. Rolls up those that all the `shared` windows contain.
void FixedWindows::roll_up(std::span<PaneCursor* const> parts, Span shared, Scan& scan) {
  const auto merge_into = [&](Span pane, const void* accumulator) {
    scan.index.insert(pane);
    pane_key::assign(key_, pane);
    Entry& entry = pane_to_change(HashedKey(key_.append(scan.key)));
    aggregator_.merge(entry.object(), accumulator);
    after_change(entry);
  };
  for (PaneCursor* part : parts) {
    if (part->pane.last < shared.last) continue;
    const void* const accumulator = accumulator_at(*part);
    merge_into(shared, accumulator);
    if (part->pane.last > shared.last) merge_into({grid_.next(shared.last), part->pane.last}, accumulator);
    part->spent = true;
  }
}

}  // namespace millrace::detail
