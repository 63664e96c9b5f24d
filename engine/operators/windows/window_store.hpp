#pragma once

#include <functional>
#include <string_view>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/operators/windows/nodes.hpp>

namespace millrace::detail {

/// One thing that a window's store holds, in terms that do not depend on how it is stored.
struct StoredWindow {
  enum class Kind {
    open,
    /// A closed window's result.
    retained,
    /// A session that has been shown and then outgrown, and whose retraction is not yet out.
    outgrown,
  };

  Kind kind = Kind::open;
  /// As `append_key` writes it.
  std::string_view key;
  WindowBounds bounds;
  /// After `bounds.start` if hopping windows share the accumulator: each that starts up to here has it as a part.
  Time last_start;
  /// Of a session: a result with these bounds is out.
  bool shown = false;
  /// Null for an outgrown session. `put` may change it.
  void* accumulator = nullptr;
};

/// An operator that keeps windows.
class WindowOperator : public Operator {
 public:
  WindowOperator(TaskContext& context, WindowedAggregate aggregate)
      : aggregate_(std::move(aggregate)), aggregator_(*aggregate_.aggregator), counters_(context.counters) {}

  /// Fixed windows that end by this time, or for sessions records before it, could repeat a final result.
  [[nodiscard]] virtual Time closed_to() const = 0;

 protected:
  WindowedAggregate aggregate_;
  const Aggregator& aggregator_;
  Counters& counters_;
};

/// An operator that keeps windows, as state export and import see it. They call these outside any run, on an operator
/// whose outlets lead nowhere and whose watermark never moves.
class WindowStore : public WindowOperator {
 public:
  using WindowOperator::WindowOperator;
  using Visit = std::function<void(const StoredWindow&)>;

  /// From now on it stores the retractions that it would send. Its next run sends them.
  virtual void go_offline() {}

  /// Visits all whose final result is still to come, and all that is retained. Nothing may be dirty.
  virtual void list(const Visit& visit) = 0;

  /// Merges it with what is there. Its bounds must be those of one of the store's windows. Throws `BadRecord`.
  virtual void put(const StoredWindow& window) = 0;

  /// From now on refuses input that is closed as of this time, though not what `put` gives it.
  virtual void close_to(Time time) = 0;
};

/// Makes one task's instance of a node whose windows do not slide.
[[nodiscard]] std::unique_ptr<WindowStore> make_window_store(TaskContext& context, const OperatorNode& node);

}  // namespace millrace::detail
