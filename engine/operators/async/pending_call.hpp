#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include <millrace/engine/graph/packed_record.hpp>
#include <millrace/engine/operators/async/attempt.hpp>

namespace millrace::detail {

struct CallNode;
class CallExecutor;

/// One attempt, which a task shares with the thread that makes the call. It owns all that the call is given, so that
/// either may end first.
class PendingCall {
 public:
  struct Outcome {
    enum class Kind { done, failed, failed_permanently, out_of_memory };
    Kind kind = Kind::done;
    std::string error;
  };

  /// `landed` is called from any thread once there is an outcome.
  PendingCall(const CallNode& node, std::string keyed, std::int32_t number, std::function<void()> on_complete);

  [[nodiscard]] Record record() const { return record_.get(); }
  [[nodiscard]] const Attempt& attempt() const { return attempt_; }
  /// A lookup's. The call fills it, and the task reads it once the outcome is `done`.
  [[nodiscard]] void* result() const { return result_->get(); }

  /// Ends the call, with what it threw or null. Call it once.
  void complete(const std::exception_ptr& fault);

  /// Nothing while it waits for its turn, or runs within its timeout. Once there is one, it stays.
  [[nodiscard]] std::optional<Outcome> outcome();
  /// How long at most until `outcome` must be asked again.
  [[nodiscard]] Duration time_left();
  /// Keeps it from starting, and returns whether it has not.
  bool cancel();
  /// Waits until it has landed.
  void await();

 private:
  friend class CallExecutor;
  using Steady = std::chrono::steady_clock;

  /// False if it is cancelled.
  bool take_off(std::shared_ptr<CallExecutor> executor);
  void check_timeout();

  KeyedRecord record_;
  Attempt attempt_;
  std::optional<Scratch> result_;
  std::function<void()> on_complete_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<CallExecutor> executor_;
  std::optional<Steady::time_point> deadline_;
  std::optional<Outcome> outcome_;
  bool cancelled_ = false;
};

/// Starts one node's flights in the order in which they come, so many at a time. A flight that has timed out keeps its
/// place until its call returns. Safe from any thread.
class CallExecutor : public std::enable_shared_from_this<CallExecutor> {
 public:
  /// Has the flight land, now or later. To throw is to land it.
  using Call = std::function<void(const std::shared_ptr<PendingCall>&)>;

  CallExecutor(Call call, std::int32_t places, bool blocks) : call_(std::move(call)), free_(places), blocks_(blocks) {}

  /// A flight that nobody else holds by its turn never starts.
  void submit(const std::shared_ptr<PendingCall>& pending_call);
  /// Makes the call on this thread, whatever else is under way, and waits for it.
  void run_now(const std::shared_ptr<PendingCall>& pending_call) const;

 private:
  friend class PendingCall;

  void leave();
  void dispatch();
  void serve();
  void start(const std::shared_ptr<PendingCall>& pending_call) const;

  const Call call_;
  std::mutex mutex_;
  std::condition_variable work_;
  std::deque<std::weak_ptr<PendingCall>> waiting_;
  std::deque<std::shared_ptr<PendingCall>> cleared_;
  std::int32_t free_;
  const bool blocks_;
  std::size_t threads_ = 0;
  std::size_t busy_threads_ = 0;
};

}  // namespace millrace::detail
