#pragma once

#include <optional>
#include <string>

#include <millrace/engine/operators/timers/timers.hpp>
#include <millrace/engine/operators/windows/window_output.hpp>

namespace millrace::detail {

/// Sliding windows, at three merges a result however many records a window holds.
///
/// Time is cut into blocks as long as a window, so that each window is the tail of one block and the head of the next.
/// A key's windows close in order. Its head is therefore one accumulator that grows, and the tails of a block are all
/// worked out at once, latest first, when the first window that ends beyond it closes.
class SlidingWindows final : public WindowOperator {
 public:
  SlidingWindows(TaskContext& context, WindowedAggregate aggregate, std::optional<Duration> retention);

  void receive(const Record& record, int input) override;
  Time advance(const Advance& advance) override;
  [[nodiscard]] Time due_at() const override;

  /// Records before this time could repeat a final result.
  [[nodiscard]] Time closed_to() const override { return held_back(closed_through_, Duration(-1)); }

 private:
  void close(std::string_view key, std::int64_t end, std::size_t& effort);
  bool make_tails(std::string_view key, std::int64_t block, std::size_t& effort);
  [[nodiscard]] Entry* tail_from(std::string_view key, std::int64_t time);
  std::string_view place(std::string_view key, std::int64_t number);

  /// Of a window, with both its ends.
  std::int64_t length_;
  Store& points_;
  Store& tails_;
  Store& heads_;
  Store& progress_;
  Timers ends_;
  WindowOutput output_;
  Time closed_through_ = time_before_all;
  Scratch merged_;
  std::string key_;
  std::string place_;
};

}  // namespace millrace::detail
