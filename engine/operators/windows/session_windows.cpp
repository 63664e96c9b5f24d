// The parts of the store:
//
//   's'  key: the record's key, then the complement of the session's first time, sortable, so that a scan finds a key's
//        latest session first; marks: the session's last time, and 1 if a result with these bounds has been sent;
//        object: the accumulator
//   'c'  timers that close sessions. A timer's time is the session's last time, and its id is the session's key in 's'
//   'o'  timers of the same form, for results on time
//   'x'  timers of the same form, all due at once, for retractions that an export or an import has postponed
//   'p'  one entry, with an empty key; marks: the latest end of any session that has closed
//
// An accumulator with collections adds the parts in engine/operators/collections/element_store.cpp.
#include <millrace/engine/operators/windows/session_windows.hpp>

#include <algorithm>
#include <limits>
#include <ranges>

namespace millrace::detail {
namespace {

constexpr std::size_t last_mark = 0;
constexpr std::size_t shown_mark = 1;

std::string_view record_key(std::string_view session) {
  return session.substr(0, session.size() - wire::sortable_size);
}
std::string_view record_key(const Entry& session) { return record_key(session.key()); }
std::int64_t first_of(std::string_view session) { return ~wire::get_sortable(session, record_key(session).size()); }
Span span_of(const Entry& session) { return {first_of(session.key()), session.marks[last_mark]}; }

WindowBounds bounds_of(const Entry& session) {
  return {time_at(span_of(session).first), time_at(span_of(session).last)};
}

}  // namespace

SessionWindows::SessionWindows(TaskContext& context, WindowedAggregate aggregate, std::optional<Duration> retention)
    : WindowStore(context, std::move(aggregate)),
      sessions_(context.state.open(aggregate_.name, sessions_part, aggregator_)),
      progress_(context.state.open(aggregate_.name, 'p', object_type<std::monostate>())),
      closing_(context.state, aggregate_.name, 'c'),
      on_time_(context.state, aggregate_.name, 'o'),
      outgrown_(context.state, aggregate_.name, 'x'),
      output_(context, aggregate_, retention, *this) {
  sessions_.filter_by_group();
  if (const Entry* saved = progress_.find("")) closed_through_ = time_at(saved->marks[0]);
}

void SessionWindows::receive(const Record& record, int /*input*/) {
  const Partial* partial = aggregate_.takes_partials ? &record.value_as<Partial>() : nullptr;
  const Span span = partial != nullptr ? partial->span : Span{millis(record.info.time), millis(record.info.time)};
  if (time_at(span.first) - aggregate_.shape.gap <= closed_through_)
    return note_closed_window(counters_, aggregate_.name);

  key_.clear();
  Entry* session = nullptr;
  if (partial != nullptr) {
    key_.append(partial->key);
    session = &join(span);
    aggregator_.merge(session->object(), partial->accumulator);
  } else {
    aggregator_.append_key_of(record, key_);
    session = &join(span);
    aggregator_.add(session->object(), record);
  }
  after_change(*session);
  if (aggregate_.emit == Emit::updates) output_.note_change(*session);
  if (aggregate_.emit == Emit::on_time && time_at(session->marks[last_mark]) < ended_before_) show(*session);
}

// Merges `span` with all the sessions that lie within the gap of it, and returns the merged session. `key_` must hold
// the record's key.
Entry& SessionWindows::join(Span span) {
  const std::int64_t gap = aggregate_.shape.gap.count();
  const std::size_t key_size = key_.size();
  wire::append_sortable(~(span.last + gap), key_);
  joined_.clear();
  Span merged = span;
  for (Store::Cursor cursor = sessions_.scan_group(key_); cursor.entry() != nullptr; cursor.next()) {
    const Span found = span_of(*cursor.entry());
    if (found.last + gap < span.first) break;
    joined_.push_back(cursor.entry());
    merged = {std::min(merged.first, found.first), std::max(merged.last, found.last)};
    if (found.first <= span.first) break;  // Earlier sessions are more than a gap away.
  }

  wire::put_sortable(~merged.first, key_.data() + key_size);
  const bool is_new = joined_.empty() || span_of(*joined_.back()).first != merged.first;
  Entry& session = sessions_.update(key_);
  bool needs_on_time_timer = is_new;
  if (!is_new) {
    joined_.pop_back();
    if (session.marks[last_mark] != merged.last) {
      needs_on_time_timer = session.marks[shown_mark] != 0;
      retract_if_shown(session);
    }
  }
  for (Entry* later : std::views::reverse(joined_)) {
    retract_if_shown(*later);
    aggregator_.merge(session.object(), later->object());
    if (elements_) elements_->move(later->key(), session.key());
    sessions_.erase(*later);
  }
  session.marks[last_mark] = merged.last;
  if (is_new) closing_.set(time_at(merged.last), key_);
  if (needs_on_time_timer && aggregate_.emit == Emit::on_time) on_time_.set(time_at(merged.last), key_);
  return session;
}

void SessionWindows::retract_if_shown(Entry& session) {
  if (session.marks[shown_mark] == 0) return;
  sessions_.will_change(session);
  session.marks[shown_mark] = 0;
  if (offline_) return outgrown_.set(bounds_of(session).end, session.key());
  output_.retract(record_key(session), bounds_of(session));
}

void SessionWindows::close_through(Time last) {
  closed_through_ = std::max(closed_through_, last);
  progress_.update("").marks[0] = millis(closed_through_);
}

void SessionWindows::show(Entry& session) {
  if (offline_) return;
  sessions_.will_change(session);
  session.marks[shown_mark] = 1;
  output_.send_early(record_key(session), bounds_of(session), whole(session));
}

void SessionWindows::flush() {
  output_.take_changed(sessions_, [&](Entry& session) { show(session); });
}

Time SessionWindows::advance(const Advance& advance) {
  output_.withhold_partial(advance);
  outgrown_.fire_before(time_after_all, advance.effort, [&](Time last, std::string_view session) {
    output_.retract(record_key(session), {time_at(first_of(session)), last});
  });
  ended_before_ = held_back(advance.watermark, aggregate_.shape.gap);
  const Time closed_before = held_back(ended_before_, aggregate_.shape.lateness);
  const Time passed = fire(closing_, closed_before, advance.effort, [&](Entry& session) {
    output_.send_final(record_key(session), bounds_of(session), whole(session));
    close_through(bounds_of(session).end);
    drop_elements(session);
    sessions_.erase(session);
  });
  fire(on_time_, ended_before_, advance.effort, [&](Entry& session) {
    if (session.marks[shown_mark] == 0) show(session);
  });
  // A session that lacks its first records may end at any time.
  advance.whole_from = output_.withheld_until();
  output_.expire(advance);
  erase_dropped_elements(advance);
  return passed;
}

Time SessionWindows::due_at() const {
  const WindowShape& shape = aggregate_.shape;
  return std::min(
      {closing_.due_at(shape.gap + shape.lateness), on_time_.due_at(shape.gap), output_.due_at(), elements_due_at()});
}

void SessionWindows::list(const Visit& visit) {
  std::size_t effort = std::numeric_limits<std::size_t>::max();
  outgrown_.fire_before(time_after_all, effort, [&](Time last, std::string_view session) {
    const Time first = time_at(first_of(session));
    visit({StoredWindow::Kind::outgrown, record_key(session), {first, last}, first});
  });
  visit_all(sessions_, [&](Entry& session) {
    const WindowBounds bounds = bounds_of(session);
    visit_with_elements({StoredWindow::Kind::open, record_key(session), bounds, bounds.start,
                         session.marks[shown_mark] != 0, session.object()},
                        session.key(), visit);
  });
  output_.list_retained(visit);
}

void SessionWindows::put(const StoredWindow& window) {
  if (window.kind == StoredWindow::Kind::retained) return output_.retain(window.key, window.bounds, window.accumulator);
  const Span span{millis(window.bounds.start), millis(window.bounds.end)};
  if (window.kind != StoredWindow::Kind::outgrown) {
    key_.assign(window.key);
    Entry& session = join(span);
    const Span joined = span_of(session);
    if (joined.first == span.first) {  // The earlier part of a merge comes first.
      aggregator_.merge(window.accumulator, session.object());
      aggregator_.layout().assign(session.object(), window.accumulator);
    } else {
      aggregator_.merge(session.object(), window.accumulator);
    }
    after_change(session);
    if (!window.shown) return;
    if (joined.first == span.first && joined.last == span.last) {
      session.marks[shown_mark] = 1;
      return;
    }
  }
  wire::append_sortable(~span.first, key_.assign(window.key));
  outgrown_.set(window.bounds.end, key_);
}

// The result is a time of records, and not of sessions' ends, so that it stays valid if the gap changes.
Time SessionWindows::closed_to() const {
  return closed_through_ == time_before_all ? time_before_all : closed_through_ + aggregate_.shape.gap + Duration(1);
}

void SessionWindows::close_to(Time time) { close_through(time - aggregate_.shape.gap - Duration(1)); }

Time SessionWindows::fire(Timers& timers, Time limit, std::size_t& effort, const std::function<void(Entry&)>& act) {
  return timers.fire_before(limit, effort, [&](Time time, std::string_view key) {
    Entry* session = sessions_.find(key);
    if (session == nullptr) return;
    const Time last = time_at(session->marks[last_mark]);
    if (last > time) return timers.set(last, key);
    act(*session);
  });
}

}  // namespace millrace::detail
