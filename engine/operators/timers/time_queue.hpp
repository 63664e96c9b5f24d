#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <millrace/core/time.hpp>
#include <millrace/state/store.hpp>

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

}  // namespace millrace::detail
