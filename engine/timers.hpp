#pragma once

#include <functional>
#include <string>
#include <string_view>

#include <millrace/core/time.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {

/// Stored timers on event time, each a time and some bytes. Setting one that is set already does nothing.
class Timers {
 public:
  using Fire = std::function<void(Time time, std::string_view id)>;

  Timers(TaskState& state, std::string_view name, char part);

  void set(Time time, std::string_view id);

  /// Fires and deletes the timers before `limit`, earliest first, while the effort lasts. `fire` may set timers.
  /// Returns the lesser of `limit` and the time of the first timer left.
  Time fire_before(Time limit, std::size_t& effort, const Fire& fire);

 private:
  [[nodiscard]] static std::string key_at(Time time);

  Store& store_;
  /// No timer has a lower key. A time alone would have each turn wade through the deleted timers of that time.
  std::string earliest_;
  std::string key_;
};

}  // namespace millrace::detail
