#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include <millrace/engine/graph/packed_record.hpp>
#include <millrace/engine/operators/async/attempt.hpp>
#include <millrace/engine/operators/async/call_executor.hpp>

namespace millrace::detail {

struct CallNode;

/// One attempt to call an effect or a lookup for one record. A task shares it with the thread that makes the call. It
/// owns the function and all its arguments, so either the task or the call may end first.
class PendingCall : public std::enable_shared_from_this<PendingCall> {
 public:
  /// Wraps the user's function. It must either throw, or see that `complete` is called, now or later.
  using Function = std::function<void(const std::shared_ptr<PendingCall>&)>;

  struct Outcome {
    enum class Kind { done, failed, failed_permanently, out_of_memory };
    Kind kind = Kind::done;
    std::string error;
  };

  /// `on_complete` is called by `complete`, on whichever thread calls that.
  PendingCall(const CallNode& node, std::string keyed, std::int32_t number, std::function<void()> on_complete);

  [[nodiscard]] Record record() const { return record_.get(); }
  [[nodiscard]] const Attempt& attempt() const { return attempt_; }
  /// The storage for a lookup's result. The call fills it, and the task reads it once the outcome is `done`.
  [[nodiscard]] void* result() const { return result_->get(); }

  /// Queues the call. It never starts if it has been cancelled or destroyed before its turn. A call that has timed out
  /// counts towards the executor's concurrency until it completes.
  void submit_to(CallExecutor& executor);
  /// Makes the call on this thread, with no limit on its time or on concurrency, and waits until it has completed.
  void run_now();
  /// Ends the call. `fault` is the exception that it threw, or null. Call this once.
  void complete(const std::exception_ptr& fault);

  /// Returns nothing while the call is queued, or is running within its timeout. An outcome never changes.
  [[nodiscard]] std::optional<Outcome> outcome();
  /// The longest that the task may wait before it checks `outcome` again.
  [[nodiscard]] Duration time_left();
  /// Keeps the call from starting. Returns false if it has already started or completed.
  bool cancel();

 private:
  using Steady = std::chrono::steady_clock;

  /// Starts the timeout. Returns false if the call has been cancelled.
  bool start(CallExecutor::Permit permit);
  void invoke();
  void check_timeout();

  std::shared_ptr<const Function> function_;
  KeyedRecord record_;
  Attempt attempt_;
  std::optional<Scratch> result_;
  std::function<void()> on_complete_;

  /// Guards the members below.
  std::mutex mutex_;
  std::condition_variable completed_;
  CallExecutor::Permit permit_;
  std::optional<Steady::time_point> deadline_;
  std::optional<Outcome> outcome_;
  bool cancelled_ = false;
};

}  // namespace millrace::detail
