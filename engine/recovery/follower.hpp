#pragma once

#include <optional>
#include <string>

#include <millrace/engine/recovery/replica.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {

/// A cached, read-only copy of the committed state of a task that runs on another thread, in this process or another.
/// It restores the task's changelog, and then keeps reading it.
class Follower {
 public:
  /// `directory` names the state backend, as in `Replica`.
  Follower(const Replica::Dependencies& dependencies, const Subtopology& subtopology, std::int32_t partition,
           const std::string& directory, CacheBudget& budget);
  Follower(const Follower&) = delete;
  Follower& operator=(const Follower&) = delete;

  /// Takes one bounded step, and returns whether it made progress. Only this and `restart` change `state`.
  bool step();

  /// Hides the state until it has everything that is committed by now.
  void restart();

  /// Returns null while the copy is far behind, or holds only a part of a commit. Change nothing in its stores.
  [[nodiscard]] TaskState* state() { return is_whole_ ? &*state_ : nullptr; }

  [[nodiscard]] bool is_restored() const { return state_.has_value(); }

  void shrink(double share);

 private:
  Replica replica_;
  CacheBudget& budget_;
  /// Empty until the replica is restored.
  std::optional<TaskState> state_;
  bool is_whole_ = false;
};

}  // namespace millrace::detail
