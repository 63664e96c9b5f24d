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
/// The queue keeps its cursor from one entry to the next, because each new cursor costs a seek on disk. Call
/// `close_cursor` before any point at which the task may commit.
class TimeQueue {
 public:
  explicit TimeQueue(Store& store);

  /// Replaces `key` with the time as sortable bytes, and returns it so that the caller can append the rest.
  static std::string& key_at(Time time, std::string& key);
  [[nodiscard]] static Time time_of(std::string_view key) { return time_at(wire::get_sortable(key)); }

  [[nodiscard]] bool has(std::string_view key) { return store_.find(key) != nullptr; }
  /// Returns the key's entry, ready to be changed. Creates the entry if there is none.
  Entry& add(std::string_view key);
  /// Like `add`, but the caller must overwrite the entry. See `Store::put`.
  Entry& put(std::string_view key);
  void erase(std::string_view key);

  /// Returns the time of the first entry, or `limit` if that is lower.
  [[nodiscard]] Time first_before(Time limit);
  /// Returns a lower bound on the entries' times, without reading the store.
  [[nodiscard]] Time bound() const { return time_of(lowest_); }
  /// Returns the value for `Operator::due_at`, if an entry is due once the watermark is more than `delay` past its
  /// time.
  [[nodiscard]] Time due_at(Duration delay = {}) const { return held_back(bound(), -delay); }

  /// Call `front` and `pop` only just after `first_before` has found an entry.
  [[nodiscard]] Entry& front() { return *cursor_->entry(); }
  void pop();

  void close_cursor() { cursor_.reset(); }

 private:
  void note_added(std::string_view key);

  Store& store_;
  /// No entry has a lower key. If this were only a time, each scan would have to skip the deleted entries of that time.
  std::string lowest_;
  std::optional<Store::Cursor> cursor_;
  /// The lowest key that was added while the cursor was open. The cursor may miss that entry.
  std::optional<std::string> missed_;
};

/// Stored timers, each of which has a time and an id. Setting a timer that is already set does nothing.
class Timers {
 public:
  using Fire = std::function<void(Time time, std::string_view id)>;

  Timers(TaskState& state, std::string_view name, char part);

  void set(Time time, std::string_view id) { queue_.put(TimeQueue::key_at(time, key_).append(id)); }
  void cancel(Time time, std::string_view id) { queue_.erase(TimeQueue::key_at(time, key_).append(id)); }

  /// Returns a lower bound on the timers' times.
  [[nodiscard]] Time bound() const { return queue_.bound(); }

  /// Returns the value for `Operator::due_at`, if a timer fires once the watermark is more than `delay` past its time.
  [[nodiscard]] Time due_at(Duration delay = {}) const { return queue_.due_at(delay); }

  /// Fires and deletes the timers before `limit`, earliest first, until `effort` is used up. `fire` may set timers.
  /// Returns the time of the first remaining timer, or `limit` if that is lower.
  Time fire_before(Time limit, std::size_t& effort, const Fire& fire);

 private:
  TimeQueue queue_;
  std::string key_;
};

}  // namespace millrace::detail
