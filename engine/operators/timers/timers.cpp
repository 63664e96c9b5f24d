// A timer's key is its time, sortable, then its id. It has no object.
#include <millrace/engine/operators/timers/timers.hpp>

#include <algorithm>
#include <variant>

namespace millrace::detail {

TimeQueue::TimeQueue(Store& store) : store_(store) { key_at(time_before_all, lowest_); }

std::string& TimeQueue::key_at(Time time, std::string& key) {
  key.clear();
  wire::append_sortable(millis(time), key);
  return key;
}

void TimeQueue::note_added(std::string_view key) {
  if (key < lowest_) lowest_ = key;
  if (cursor_ && (!missed_ || key < *missed_)) missed_ = key;
}

Entry& TimeQueue::add(std::string_view key) {
  note_added(key);
  return store_.update(key);
}

Entry& TimeQueue::put(std::string_view key) {
  note_added(key);
  return store_.put(key);
}

void TimeQueue::erase(std::string_view key) {
  Entry* entry = store_.find(key);
  if (entry == nullptr) return;
  close_cursor();
  store_.erase(*entry);
}

Time TimeQueue::first_before(Time limit) {
  if (bound() >= limit) return limit;
  if (!cursor_ || (missed_ && (cursor_->entry() == nullptr || cursor_->entry()->key() >= *missed_))) {
    cursor_ = store_.scan(lowest_);
    missed_.reset();
  }
  if (cursor_->entry() != nullptr) {
    lowest_ = cursor_->entry()->key();
  } else {
    key_at(time_after_all, lowest_);
  }
  return std::min(limit, bound());
}

void TimeQueue::pop() {
  store_.erase(front());
  cursor_->next();
}

Timers::Timers(TaskState& state, std::string_view name, char part)
    : queue_(state.open(name, part, object_type<std::monostate>())) {}

Time Timers::fire_before(Time limit, std::size_t& effort, const Fire& fire) {
  std::string key;
  Time first = queue_.first_before(limit);
  for (; first < limit && effort > 0; first = queue_.first_before(limit)) {
    --effort;
    key = queue_.front().key();
    queue_.pop();
    fire(first, std::string_view(key).substr(wire::sortable_size));
  }
  queue_.close_cursor();
  return first;
}

}  // namespace millrace::detail
