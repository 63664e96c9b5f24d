#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <millrace/core/time.hpp>
#include <millrace/state/store.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {

/// A store whose keys start with a sortable time, and whose entries are taken from the front.
///
/// It keeps a cursor from one entry to the next, since each new one costs a seek on disk. Call `close_cursor` before a
/// commit can fall.
class TimeQueue {
 public:
  explicit TimeQueue(Store& store);

  /// Starts a key.
  static std::string& key_at(Time time, std::string& key);
  [[nodiscard]] static Time time_of(std::string_view key) { return time_at(wire::get_sortable(key)); }

  [[nodiscard]] bool has(std::string_view key) { return store_.find(key) != nullptr; }
  /// The entry to change, made if there is none.
  Entry& add(std::string_view key);
  void erase(std::string_view key);

  /// The lesser of `limit` and the first entry's time.
  [[nodiscard]] Time first_before(Time limit);
  /// No entry has an earlier time. It costs no look at the store.
  [[nodiscard]] Time bound() const { return time_of(lowest_); }
  /// For `Operator::due_at`, where entries are taken once they are before the watermark less `delay`.
  [[nodiscard]] Time due_at(Duration delay = {}) const { return held_back(bound(), -delay); }

  /// These need `first_before` to have just found an entry.
  [[nodiscard]] Entry& front() { return *cursor_->entry(); }
  void pop();

  void close_cursor() { cursor_.reset(); }

 private:
  Store& store_;
  /// No entry has a lower key. A time alone would have each turn wade through the deleted entries of that time.
  std::string lowest_;
  std::optional<Store::Cursor> cursor_;
  /// The lowest key that was added under the cursor, which may miss it.
  std::optional<std::string> missed_;
};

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
