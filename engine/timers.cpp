// A timer's key is its time, sortable, then its id. It has no object.
#include <millrace/engine/timers.hpp>

#include <variant>

#include <millrace/codec/wire.hpp>

namespace millrace::detail {

Timers::Timers(TaskState& state, std::string_view name, char part)
    : store_(state.open(name, part, object_type<std::monostate>())), earliest_(key_at(time_before_all)) {}

std::string Timers::key_at(Time time) {
  std::string key;
  wire::append_sortable(millis(time), key);
  return key;
}

void Timers::set(Time time, std::string_view id) {
  key_.clear();
  wire::append_sortable(millis(time), key_);
  store_.update(key_.append(id));
  if (key_ < earliest_) earliest_ = key_;
}

Time Timers::fire_before(Time limit, std::size_t& effort, const Fire& fire) {
  const auto time_of = [](std::string_view key) { return time_at(wire::get_sortable(key)); };
  while (time_of(earliest_) < limit && effort > 0) {
    // From here `earliest_` tells of timers set while firing. The cursor may miss those, so it stops short of them.
    std::string key = std::exchange(earliest_, key_at(time_after_all));
    for (Store::Cursor cursor = store_.scan(key); cursor.entry() != nullptr; cursor.next()) {
      key = cursor.entry()->key();
      if (time_of(key) >= limit || key >= earliest_ || effort == 0) {
        earliest_ = std::min(earliest_, key);
        break;
      }
      --effort;
      store_.erase(*cursor.entry());
      fire(time_of(key), std::string_view(key).substr(wire::sortable_size));
    }
  }
  return std::min(limit, time_of(earliest_));
}

}  // namespace millrace::detail
