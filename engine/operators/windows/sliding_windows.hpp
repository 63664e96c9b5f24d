#pragma once

#include <optional>
#include <string>

#include <millrace/engine/operators/timers/timers.hpp>
#include <millrace/engine/operators/windows/window_output.hpp>

namespace millrace::detail {

/// Sliding windows. Each result costs three merges, however many records its window holds.
///
/// Time is divided into blocks as long as a window, so each window is the tail of one block and the head of the next. A
/// key's windows close in order, so the head is one accumulator that grows. All the tails of a block are computed at
/// once, latest first, when the first window that ends beyond the block closes.
class SlidingWindows final : public WindowOperator {
 public:
  SlidingWindows(TaskContext& context, WindowedAggregate aggregate, std::optional<Duration> retention);

  void receive(const Record& record, int input) override;
  Time advance(const Advance& advance) override;
  void correct(std::string_view correction) override { output_.correct(correction); }
  [[nodiscard]] Time due_at() const override;

  /// Records before this time could repeat a final result.
  [[nodiscard]] Time closed_to() const override { return held_back(closed_through_, Duration(-1)); }

 private:
  void close(std::string_view key, std::int64_t end, std::size_t& effort);
  bool make_tails(std::string_view key, std::int64_t block, std::size_t& effort);
  [[nodiscard]] Entry* tail_from(std::string_view key, std::int64_t time);
  std::string_view place(std::string_view key, std::int64_t number);

  /// A window's length in milliseconds, counting both its ends.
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
