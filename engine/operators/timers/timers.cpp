// A timer's key is its time, sortable, then its id. It has no object.
#include <millrace/engine/operators/timers/timers.hpp>

#include <variant>

namespace millrace::detail {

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
