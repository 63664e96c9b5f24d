#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <millrace/core/time.hpp>
#include <millrace/engine/operators/timers/timers.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {

/// Stored timers for work that only frees space. A timer may fire up to `slack` late, which lets many timers share one
/// entry of the store.
class LooseTimers {
 public:
  using Fire = std::function<void(std::span<const std::string_view> ids)>;

  LooseTimers(TaskState& state, std::string_view name, char part, Duration slack);

  /// An id must not be set again before it has fired.
  void set(Time time, std::string_view id);

  [[nodiscard]] Time due_at() const { return queue_.due_at(); }

  /// Like `Timers::fire_before`, but `fire` gets a batch of ids at once, and must not set timers.
  Time fire_before(Time limit, std::size_t& effort, const Fire& fire);

 private:
  [[nodiscard]] bool has_room(std::string_view batch) const;

  Store& store_;
  TimeQueue queue_;
  /// All batches are due at a multiple of this.
  std::int64_t step_;
  /// The keys of the batches that were most recently added to, indexed by their due time modulo the array's size.
  std::array<std::string, 16> recent_;
  std::vector<std::string_view> ids_;
};

}  // namespace millrace::detail
