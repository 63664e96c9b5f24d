#pragma once

#include <optional>
#include <string>
#include <vector>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/operators/windows/nodes.hpp>
#include <millrace/engine/operators/windows/window_store.hpp>
#include <millrace/state/store.hpp>

namespace millrace::detail {

/// Visits every entry of a store, and keeps few of them in memory. No entry may be dirty.
void visit_all(Store& store, const std::function<void(Entry&)>& visit);

/// Decodes an entry of `WindowOutput::retained_part`. It points into the bytes that it is given.
struct RetainedResult {
  RetainedResult(const std::array<std::int64_t, 2>& marks, std::string_view object);

  std::vector<std::int64_t> spilled;
  /// In the stored format.
  std::string_view accumulator;
};

/// An entry of `WindowOutput::retained_part`.
struct RetainedEntry {
  /// The record's key, and then the window's end.
  std::string key;
  std::array<std::int64_t, 2> marks{};
  /// It is empty for an entry that is to be erased.
  std::optional<std::string> object;

  /// Appends the entry to a change for `Operator::correct`.
  void append_to(std::string& correction) const;
  [[nodiscard]] static RetainedEntry read(wire::Reader& correction);
};

/// The settings of retained results, in `EngineSettings::operators`.
struct RetainedSettings {
  /// If it is set, it gets each final result of a store with a retention, and the store keeps none.
  std::function<void(const std::string& store, const RetainedEntry&)> collect;
};

/// Sends, retracts and retains the results of windows. Every kind of window uses it.
class WindowOutput {
 public:
  static constexpr char retained_part = 'k';

  WindowOutput(TaskContext& context, const WindowedAggregate& aggregate, std::optional<Duration> retention,
               Operator& owner);

  /// Call this at the start of each `advance`. Afterward, no result is sent for a window that began before
  /// `advance.whole_from`. It raises `advance.whole_from` past the results of such windows.
  void withhold_partial(const Advance& advance);
  /// The time after the last result that has been withheld.
  [[nodiscard]] Time withheld_until() const { return withheld_until_; }

  void send_final(std::string_view key, WindowBounds bounds, const void* accumulator);
  void send_early(std::string_view key, WindowBounds bounds, const void* accumulator);
  void retract(std::string_view key, WindowBounds bounds);

  /// Stores a final result for queries. Does nothing unless the store has a retention.
  void retain(std::string_view key, WindowBounds bounds, const void* accumulator);
  void correct(std::string_view correction);
  void list_retained(const WindowStore::Visit& visit);

  /// Deletes the retained results of windows that ended more than the retention before the watermark.
  void expire(const Advance& advance);
  /// Returns the lowest watermark at which `expire` may have work to do.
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

  /// Call this from a `catch` block. It throws the error again, naming the store, the key and the window.
  [[noreturn]] void rethrow(std::string_view key, WindowBounds bounds) const;

 private:
  /// The earliest time of a record that could have changed the window. Only sessions have a gap other than zero.
  [[nodiscard]] Time needed_from(WindowBounds bounds) const {
    return aggregate_.shape.takes_results ? bounds.end - Duration(1) : bounds.start - aggregate_.shape.gap;
  }
  [[nodiscard]] bool is_partial(WindowBounds bounds) const { return needed_from(bounds) < whole_from_; }
  void encode(WindowBounds bounds, const void* accumulator, std::array<std::int64_t, 2>& marks,
              std::string& object) const;
  /// Returns the entry for the result whose key in `expiries_` this is, and adds it if it is new.
  Entry& retained_entry(std::string_view by_end);
  void send(int output, std::string_view key, WindowBounds bounds, bool final, const void* accumulator);

  const WindowedAggregate& aggregate_;
  Operator& owner_;
  Counters& counters_;
  Time whole_from_ = time_before_all;
  Time withheld_until_ = time_before_all;
  std::optional<Duration> retention_;
  const Environment& environment_;
  const RetainedSettings& settings_ = environment_.settings.operators.of<RetainedSettings>();
  Store& retained_;
  Store& expiries_;
  /// No expiry has a lower key.
  std::string oldest_ = std::string(wire::sortable_size, '\0');
  std::vector<std::string> changed_;
  std::string retained_key_;
  std::string branch_;
};

/// Counts input that passed the lateness filter although its window has closed. That happens only if the filter and the
/// store used different values of `allowed_lateness`, as when the value is lowered while input waits between them.
void note_closed_window(Counters& counters, std::string_view store);

}  // namespace millrace::detail
