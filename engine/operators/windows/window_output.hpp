#pragma once

#include <optional>
#include <string>
#include <vector>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/operators/windows/nodes.hpp>
#include <millrace/engine/operators/windows/window_store.hpp>
#include <millrace/state/store.hpp>

namespace millrace::detail {

/// Visits every entry of a store in which nothing is dirty, and keeps few of them in memory.
void visit_all(Store& store, const std::function<void(Entry&)>& visit);

/// What every kind of window does with its results: send them, retract them, and retain the final ones.
class WindowOutput {
 public:
  static constexpr char retained_part = 'k';

  WindowOutput(TaskContext& context, const WindowedAggregate& aggregate, std::optional<Duration> retention,
               Operator& owner);

  /// Call it at the start of each `advance`. From then on, nothing is sent of a window that began before the input was
  /// whole. It raises `advance.whole_from` past the results of such windows.
  void withhold_partial(const Advance& advance);
  /// The time after the last result that has been withheld.
  [[nodiscard]] Time withheld_until() const { return withheld_until_; }

  void send_final(std::string_view key, WindowBounds bounds, const void* accumulator);
  void send_early(std::string_view key, WindowBounds bounds, const void* accumulator);
  void retract(std::string_view key, WindowBounds bounds);

  /// Does nothing unless the store has a retention.
  void retain(std::string_view key, WindowBounds bounds, const void* accumulator);
  void list_retained(const WindowStore::Visit& visit);

  /// Deletes the retained results of windows that ended more than the retention before the watermark.
  void expire(const Advance& advance);
  /// No lower watermark gives `expire` work to do.
  [[nodiscard]] Time due_at() const;

  /// Remembers that an entry has changed, for `take_changed`.
  void note_change(Entry& entry) {
    if (!std::exchange(entry.noted, true)) changed_.emplace_back(entry.key());
  }

  /// Calls `visit` with each entry of `store` that has changed since the last call, and is still there.
  template <class Visit>
  void take_changed(Store& store, const Visit& visit) {
    for (const std::string& key : std::exchange(changed_, {})) {
      Entry* entry = store.find(key);
      if (entry != nullptr && std::exchange(entry->noted, false)) visit(*entry);
    }
  }

  /// Call from a `catch` block: throws again, naming the store, the key and the window.
  [[noreturn]] void rethrow(std::string_view key, WindowBounds bounds) const;

 private:
  /// The earliest time at which a record could have belonged to the window. A session's gap is otherwise zero.
  [[nodiscard]] Time needed_from(WindowBounds bounds) const { return bounds.start - aggregate_.shape.gap; }
  [[nodiscard]] bool is_partial(WindowBounds bounds) const { return needed_from(bounds) < whole_from_; }
  void send(int output, std::string_view key, WindowBounds bounds, bool final, const void* accumulator);

  const WindowedAggregate& aggregate_;
  Operator& owner_;
  Counters& counters_;
  Time whole_from_ = time_before_all;
  Time withheld_until_ = time_before_all;
  std::optional<Duration> retention_;
  const Environment& environment_;
  Store& retained_;
  Store& expiries_;
  /// No expiry has a lower key.
  std::string oldest_ = std::string(wire::sortable_size, '\0');
  std::vector<std::string> changed_;
  std::string retained_key_;
};

/// Counts input that was admitted, but whose window has closed. That takes an admission and a store that went by
/// different values of `allowed_lateness`, as when that is lowered while input waits between the two.
void note_closed_window(Counters& counters, std::string_view store);

}  // namespace millrace::detail
