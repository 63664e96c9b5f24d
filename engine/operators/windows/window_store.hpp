#pragma once

#include <functional>
#include <string_view>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/operators/collections/element_store.hpp>
#include <millrace/engine/operators/windows/nodes.hpp>

namespace millrace::detail {

/// One entry of a window store, in a form that does not depend on how the entry is stored.
struct StoredWindow {
  enum class Kind {
    open,
    /// A closed window's result.
    retained,
    /// A session that has grown since its early result was sent, and whose retraction has not been sent yet.
    outgrown,
    /// Some of the spilled elements of an open window, in an accumulator that has nothing else.
    elements,
  };

  Kind kind = Kind::open;
  /// As `append_key` writes it.
  std::string_view key;
  WindowBounds bounds;
  /// If hopping windows share the accumulator, the start of the last of them. Otherwise equal to `bounds.start`.
  Time last_start;
  /// For a session: a result with these bounds has been sent.
  bool shown = false;
  /// Null for an outgrown session. `put` may change it.
  void* accumulator = nullptr;
};

/// An operator that keeps windows.
class WindowOperator : public Operator {
 public:
  WindowOperator(TaskContext& context, WindowedAggregate aggregate)
      : aggregate_(std::move(aggregate)), aggregator_(*aggregate_.aggregator), counters_(context.counters) {}

  /// Input for a fixed window that ends at or before this time could repeat a final result. For sessions, so could a
  /// record before this time.
  [[nodiscard]] virtual Time closed_to() const = 0;

 protected:
  WindowedAggregate aggregate_;
  const Aggregator& aggregator_;
  Counters& counters_;
};

/// A window operator whose state can be exported and imported. These functions are called outside any run, while the
/// operator's outputs are not connected and its watermark does not move.
class WindowStore : public WindowOperator {
 public:
  using Visit = std::function<void(const StoredWindow&)>;

  WindowStore(TaskContext& context, WindowedAggregate aggregate)
      : WindowOperator(context, std::move(aggregate)),
        elements_(ElementStore::where_needed(context, aggregate_.name, aggregator_, aggregator_.traits().collections)),
        is_live_(context.environment.live()) {}

  /// After this call, the operator stores retractions instead of sending them. Its next run sends them.
  virtual void go_offline() {}

  /// Visits every open window, retained result and postponed retraction. No entry may be dirty.
  virtual void list(const Visit& visit) = 0;

  /// Merges a window into the store. The bounds must be valid for the store's kind of window. Throws `BadRecord`.
  virtual void put(const StoredWindow& window) = 0;

  /// Raises `closed_to` to this time, so that input for earlier windows is refused. `put` still accepts such windows.
  virtual void close_to(Time time) = 0;

 protected:
  /// Call this after each change to a stored accumulator.
  void after_change(Entry& window) {
    if (elements_) elements_->after_change(window);
  }
  /// Returns the accumulator to send. It is valid until the next call.
  [[nodiscard]] const void* whole(Entry& window) { return elements_ ? elements_->whole(window) : window.object(); }
  /// Call this before a stored accumulator is erased.
  void drop_elements(const Entry& window) {
    if (elements_) elements_->drop(window.key());
  }

  /// Call this at the end of `advance`. A replay that has reached its end leaves the elements where they are.
  void erase_dropped_elements(const Advance& advance) {
    if (elements_ && (is_live_ || advance.watermark != time_after_all)) elements_->erase_dropped(advance.effort);
  }
  [[nodiscard]] Time elements_due_at() const { return elements_ ? elements_->due_at() : time_after_all; }

  /// Visits an open window, and then its spilled elements. `owner` is the key of its entry.
  void visit_with_elements(StoredWindow window, std::string_view owner, const Visit& visit) {
    visit(window);
    if (!elements_) return;
    window.kind = StoredWindow::Kind::elements;
    window.shown = false;
    elements_->for_each_chunk(owner, [&](void* chunk) {
      window.accumulator = chunk;
      visit(window);
    });
  }

  /// Null if the accumulator has no collections.
  std::unique_ptr<ElementStore> elements_;

 private:
  bool is_live_;
};

/// Makes one task's operator for a node from `add_windows`. The node must not have sliding windows.
[[nodiscard]] std::unique_ptr<WindowStore> make_window_store(TaskContext& context, const OperatorNode& node);

}  // namespace millrace::detail
