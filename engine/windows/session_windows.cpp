// The parts of the store:
//
//   's'  key: the record's key, then the complement of the session's first time, sortable, so that a scan meets a key's
//        sessions latest first; marks: its last time, and 1 if a result with these bounds is out; object: the
//        accumulator
//   'c'  timers to close sessions, 'o' timers for results on time; their time is a session's last, their id its key
//   'p'  one entry, with an empty key; marks: the latest end of any session that has closed
#include <millrace/engine/windows/session_windows.hpp>

#include <algorithm>
#include <ranges>

#include <millrace/engine/windows/admission.hpp>

namespace millrace::detail {
namespace {

constexpr std::size_t last_mark = 0;
constexpr std::size_t shown_mark = 1;

std::string_view record_key(const Entry& session) {
  return session.key().substr(0, session.key_size - wire::sortable_size);
}

Span span_of(const Entry& session) {
  return {~wire::get_sortable(session.key(), record_key(session).size()), session.marks[last_mark]};
}

WindowBounds bounds_of(const Entry& session) {
  return {time_at(span_of(session).first), time_at(span_of(session).last)};
}

}  // namespace

SessionWindows::SessionWindows(TaskContext& context, WindowedAggregate aggregate, std::optional<Duration> retention)
    : aggregate_(std::move(aggregate)),
      aggregator_(*aggregate_.aggregator),
      counters_(context.counters),
      sessions_(context.state.open(aggregate_.name, 's', aggregator_)),
      progress_(context.state.open(aggregate_.name, 'p', object_type<std::monostate>())),
      closing_(context.state, aggregate_.name, 'c'),
      on_time_(context.state, aggregate_.name, 'o'),
      output_(context, aggregate_, retention, *this) {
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
  if (aggregate_.emit == Emit::updates) output_.note_change(*session);
  if (aggregate_.emit == Emit::on_time && time_at(session->marks[last_mark]) < ended_before_) show(*session);
}

// Makes one session of `span` and all of the sessions of the key in `key_` that lie within the gap of it.
Entry& SessionWindows::join(Span span) {
  const std::int64_t gap = aggregate_.shape.gap.count();
  const std::size_t key_size = key_.size();
  wire::append_sortable(~(span.last + gap), key_);
  joined_.clear();
  Span whole = span;
  for (Store::Cursor cursor = sessions_.scan(key_, key_size); cursor.entry() != nullptr; cursor.next()) {
    const Span found = span_of(*cursor.entry());
    if (found.last + gap < span.first) break;
    joined_.push_back(cursor.entry());
    whole = {std::min(whole.first, found.first), std::max(whole.last, found.last)};
    if (found.first <= span.first) break;  // Any earlier one is over a gap before this one.
  }

  wire::put_sortable(~whole.first, key_.data() + key_size);
  const bool is_new = joined_.empty() || span_of(*joined_.back()).first != whole.first;
  Entry& session = sessions_.update(key_);
  bool needs_on_time_timer = is_new;
  if (!is_new) {
    joined_.pop_back();
    if (session.marks[last_mark] != whole.last) {
      needs_on_time_timer = session.marks[shown_mark] != 0;
      retract_if_shown(session);
    }
  }
  for (Entry* later : std::views::reverse(joined_)) {
    retract_if_shown(*later);
    aggregator_.merge(session.object(), later->object());
    sessions_.erase(*later);
  }
  session.marks[last_mark] = whole.last;
  if (is_new) closing_.set(time_at(whole.last), key_);
  if (needs_on_time_timer && aggregate_.emit == Emit::on_time) on_time_.set(time_at(whole.last), key_);
  return session;
}

void SessionWindows::retract_if_shown(Entry& session) {
  if (std::exchange(session.marks[shown_mark], 0) != 0) output_.retract(record_key(session), bounds_of(session));
}

void SessionWindows::show(Entry& session) {
  sessions_.will_change(session);
  session.marks[shown_mark] = 1;
  output_.send_early(record_key(session), bounds_of(session), session.object());
}

void SessionWindows::flush() {
  output_.take_changed(sessions_, [&](Entry& session) { show(session); });
}

Time SessionWindows::advance(const Advance& advance) {
  ended_before_ = held_back(advance.watermark, aggregate_.shape.gap);
  const Time closed_before = held_back(ended_before_, aggregate_.shape.lateness);
  const Time passed = fire(closing_, closed_before, advance.effort, [&](Entry& session) {
    output_.send_final(record_key(session), bounds_of(session), session.object());
    closed_through_ = std::max(closed_through_, bounds_of(session).end);
    progress_.update("").marks[0] = millis(closed_through_);
    sessions_.erase(session);
  });
  fire(on_time_, ended_before_, advance.effort, [&](Entry& session) {
    if (session.marks[shown_mark] == 0) show(session);
  });
  output_.expire(advance);
  return passed;
}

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
