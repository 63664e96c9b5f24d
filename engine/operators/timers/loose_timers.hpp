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

/// Stored timers for work that only frees room. Each may fire up to `slack` late, so many share one entry of the store.
class LooseTimers {
 public:
  using Fire = std::function<void(std::span<const std::string_view> ids)>;

  LooseTimers(TaskState& state, std::string_view name, char part, Duration slack);

  /// An id must not be set again before it has fired.
  void set(Time time, std::string_view id);

  [[nodiscard]] Time due_at() const { return queue_.due_at(); }

  /// As `Timers::fire_before`, but `fire` takes several at once and may set none.
  Time fire_before(Time limit, std::size_t& effort, const Fire& fire);

 private:
  [[nodiscard]] bool has_room(std::string_view batch) const;

  Store& store_;
  TimeQueue queue_;
  /// All batches are due at a multiple of this.
  std::int64_t step_;
  /// The keys of the batches that were added to last, by their time.
  std::array<std::string, 16> recent_;
  std::vector<std::string_view> ids_;
};

}  // namespace millrace::detail
