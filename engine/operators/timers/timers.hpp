#pragma once

#include <functional>
#include <string>
#include <string_view>

#include <millrace/core/time.hpp>
#include <millrace/engine/operators/timers/time_queue.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {

/// Stored timers, each a time and some bytes. Setting one that is set already does nothing.
class Timers {
 public:
  using Fire = std::function<void(Time time, std::string_view id)>;

  Timers(TaskState& state, std::string_view name, char part);

  void set(Time time, std::string_view id) { queue_.add(TimeQueue::key_at(time, key_).append(id)); }
  void cancel(Time time, std::string_view id) { queue_.erase(TimeQueue::key_at(time, key_).append(id)); }

  /// No timer is earlier.
  [[nodiscard]] Time bound() const { return queue_.bound(); }

  /// For `Operator::due_at`, where they fire before the watermark less `delay`.
  [[nodiscard]] Time due_at(Duration delay = {}) const { return queue_.due_at(delay); }

  /// Fires and deletes the timers before `limit`, earliest first, while the effort lasts. `fire` may set timers.
  /// Returns the lesser of `limit` and the time of the first timer left.
  Time fire_before(Time limit, std::size_t& effort, const Fire& fire);

 private:
  TimeQueue queue_;
  std::string key_;
};

}  // namespace millrace::detail
