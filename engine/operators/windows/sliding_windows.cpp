// The parts of the store. All times in keys are sortable.
//
//   'n'  points. Key: the record's key, then the complement of a time; object: the accumulator of that millisecond
//   't'  tails. Key: the record's key, then a time; object: the accumulator from then to the end of the block
//   'h'  heads. Key: the record's key; marks: a block's start, and 1 if the block has had a record; object: the
//        accumulator of the block so far
//   'c'  timers at the ends of windows, whose id is the record's key
//   'p'  one entry, with an empty key; marks: the latest end of any window that has closed
#include <millrace/engine/operators/windows/sliding_windows.hpp>

#include <millrace/codec/reflect/values.hpp>
#include <millrace/engine/shuffle/frame.hpp>

namespace millrace::detail {

SlidingWindows::SlidingWindows(TaskContext& context, WindowedAggregate aggregate, std::optional<Duration> retention)
    : WindowOperator(context, std::move(aggregate)),
      length_(aggregate_.shape.size.count() + 1),
      points_(context.state.open(aggregate_.name, 'n', aggregator_)),
      tails_(context.state.open(aggregate_.name, 't', aggregator_)),
      heads_(context.state.open(aggregate_.name, 'h', aggregator_)),
      progress_(context.state.open(aggregate_.name, 'p', object_type<std::monostate>())),
      ends_(context.state, aggregate_.name, 'c'),
      output_(context, aggregate_, retention, *this),
      merged_(aggregator_) {
  if (const Entry* saved = progress_.find("")) closed_through_ = time_at(saved->marks[0]);
}

std::string_view SlidingWindows::place(std::string_view key, std::int64_t number) {
  wire::append_sortable(number, place_.assign(key));
  return place_;
}

void SlidingWindows::receive(const Record& record, int /*input*/) {
  const Partial* partial = aggregate_.takes_partials ? &record.value_as<Partial>() : nullptr;
  const Time time = partial != nullptr ? time_at(partial->span.first) : record.info.time;
  if (time <= closed_through_) return note_closed_window(counters_, aggregate_.name);

  key_.clear();
  if (partial != nullptr) {
    key_.append(partial->key);
    aggregator_.merge(points_.update(place(key_, ~millis(time))).object(), partial->accumulator);
  } else {
    aggregator_.append_key_of(record, key_);
    aggregator_.add(points_.update(place(key_, ~millis(time))).object(), record);
  }
  ends_.set(time, key_);
}

Time SlidingWindows::advance(const Advance& advance) {
  output_.withhold_partial(advance);
  const Time limit = held_back(advance.watermark, aggregate_.shape.lateness);
  const Time passed = ends_.fire_before(limit, advance.effort, [&](Time end, std::string_view key) {
    close(key, millis(end), advance.effort);
    if (std::exchange(closed_through_, end) != end) progress_.update("").marks[0] = millis(end);
  });
  output_.expire(advance);
  return passed;
}

Time SlidingWindows::due_at() const { return std::min(ends_.due_at(aggregate_.shape.lateness), output_.due_at()); }

void SlidingWindows::close(std::string_view key, std::int64_t end, std::size_t& effort) {
  const WindowBounds bounds{time_at(end - length_ + 1), time_at(end)};
  const auto block = static_cast<std::int64_t>(floor_divide(end, length_)) * length_;
  const void* result = nullptr;
  Entry* head = heads_.find(key);
  try {
    if (head == nullptr || head->marks[0] != block) {
      if (!make_tails(key, block, effort)) return ends_.set(bounds.end, key);
      head = &heads_.update(key);
      head->marks = {block, 0};
      aggregator_.layout().assign(head->object(), merged_.reset());
    }
    if (Entry* left = tails_.find(place(key, end - length_))) tails_.erase(*left);
    if (Entry* point = points_.find(place(key, ~end))) {
      heads_.will_change(*head);
      aggregator_.merge(head->object(), point->object());
      head->marks[1] = 1;
      ends_.set(time_at(end + length_), key);
    }
    if (head->marks[1] != 0) result = head->object();
    if (Entry* tail = tail_from(key, millis(bounds.start))) {
      aggregator_.layout().assign(merged_.get(), tail->object());
      if (result != nullptr) aggregator_.merge(merged_.get(), result);
      result = merged_.get();
    }
  } catch (...) {
    output_.rethrow(key, bounds);
  }
  if (result == nullptr) return heads_.erase(*head);
  output_.send_final(key, bounds, result);
}

// Turns the points before `block` into tails. Returns false if the effort ran out first.
bool SlidingWindows::make_tails(std::string_view key, std::int64_t block, std::size_t& effort) {
  Entry* later = tail_from(key, block - length_);
  const std::int64_t before = later != nullptr ? wire::get_sortable(later->key(), key.size()) : block;
  for (Store::Cursor cursor = points_.scan_group(place(key, ~(before - 1))); cursor.entry() != nullptr;) {
    Entry& tail = tails_.update(place(key, ~wire::get_sortable(cursor.entry()->key(), key.size())));
    aggregator_.layout().assign(tail.object(), cursor.entry()->object());
    if (later != nullptr) aggregator_.merge(tail.object(), later->object());
    later = &tail;
    points_.erase(*cursor.entry());
    cursor.next();
    if (effort == 0) return cursor.entry() == nullptr;
    --effort;
  }
  return true;
}

Entry* SlidingWindows::tail_from(std::string_view key, std::int64_t time) {
  return tails_.scan_group(place(key, time)).entry();
}

}  // namespace millrace::detail
