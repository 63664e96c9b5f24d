#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/operators/async/async_settings.hpp>
#include <millrace/engine/operators/async/call_node.hpp>
#include <millrace/engine/operators/async/call_queue.hpp>
#include <millrace/engine/operators/async/effect_upstream.hpp>

namespace millrace::detail {

/// Runs an effect or a lookup. Each record is stored until its call has succeeded or the record has become a dead
/// letter, so that no commit waits for another system. An effect is called only after the stored record has been
/// committed.
class AsyncOperator final : public Operator, private RecordQueue {
 public:
  /// The state that is not in the stores, because a call cannot be rolled back.
  struct RunningCalls {
    std::map<CallQueue::Number, std::shared_ptr<PendingCall>> pending_calls;
    std::shared_ptr<std::atomic<bool>> has_work = std::make_shared<std::atomic<bool>>(false);
    CallQueue::Number committed_through = 0;
    bool winding_down = false;
  };

  /// `inherited` comes from the instance that this one replaces after a rollback to a savepoint.
  AsyncOperator(TaskContext& context, const OperatorNode& node, std::optional<RunningCalls> inherited);

  void receive(const Record& record, int input) override;
  Time advance(const Advance& advance) override;
  [[nodiscard]] Time due_at() const override { return queue_.due_at(); }
  void after_commit() override;
  [[nodiscard]] RecordQueue* queue() override { return this; }

  [[nodiscard]] bool works_in_background() const override { return true; }
  void start_background_work() override;
  [[nodiscard]] bool needs_turn() const override {
    return running_.has_work->load(std::memory_order_relaxed) ||
           (wakes_at_ != time_after_all && context_.environment.clock.now() >= wakes_at_);
  }
  [[nodiscard]] bool busy() const override { return !queue_.calling().empty() || wakes_at_ != time_after_all; }
  [[nodiscard]] bool saturated() const override { return saturated_; }
  bool wind_down() override;
  [[nodiscard]] Successor hand_over() override;

 private:
  void requeue(const std::string& keyed, int input, Time watermark) override;
  [[nodiscard]] EffectFence::Verdict judge(const Record& record) const;
  void note_fired(const Record& record);
  void collect_outcomes(std::size_t& effort);
  void apply_outcome(CallQueue::Number number, const PendingCall& pending_call, const PendingCall::Outcome& outcome);
  void begin_due(std::size_t& effort);

  RunningCalls running_;
  TaskContext& context_;
  const AsyncSettings& settings_;
  const OperatorNode& operator_node_;
  const CallNode& node_;
  /// Set only for an effect in a live run.
  std::optional<EffectUpstream> upstream_;
  const EffectFence* fence_ = nullptr;
  /// The number of tasks that run the effect.
  std::int32_t tasks_ = 1;
  CallQueue queue_;
  std::string keyed_;
  Time wakes_at_ = time_after_all;
  bool awaits_commit_ = false;
  bool saturated_ = false;
};

}  // namespace millrace::detail
