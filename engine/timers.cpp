// A timer's key is its time, sortable, then its id. It has no object.
#include <millrace/engine/timers.hpp>

#include <variant>

#include <millrace/codec/wire.hpp>

namespace millrace::detail {

Timers::Timers(TaskState& state, std::string_view name, char part)
    : store_(state.open(name, part, object_type<std::monostate>())) {}

void Timers::set(Time time, std::string_view id) {
  key_.clear();
  wire::append_sortable(millis(time), key_);
  store_.update(key_.append(id));
  earliest_ = std::min(earliest_, time);
}

Time Timers::fire_before(Time limit, std::size_t& effort, const Fire& fire) {
  std::string key;
  while (earliest_ < limit && effort > 0) {
    key.clear();
    wire::append_sortable(millis(earliest_), key);
    // From here `earliest_` tells of timers set while firing. The cursor may miss those, so it stops short of them.
    earliest_ = time_after_all;
    for (Store::Cursor cursor = store_.scan(key); cursor.entry() != nullptr; cursor.next()) {
      key = cursor.entry()->key();
      const Time time = time_at(wire::get_sortable(key));
      if (time >= std::min(limit, earliest_) || effort == 0) {
        earliest_ = std::min(earliest_, time);
        break;
      }
      --effort;
      store_.erase(*cursor.entry());
      fire(time, std::string_view(key).substr(wire::sortable_size));
    }
  }
  return std::min(limit, earliest_);
}

}  // namespace millrace::detail
