#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/operators/async/call_node.hpp>
#include <millrace/engine/operators/async/call_queue.hpp>
#include <millrace/engine/operators/async/effect_upstream.hpp>
#include <millrace/engine/operators/async/outgoing.hpp>

namespace millrace::detail {

/// An effect or a look-up. Each record is stored until its call has succeeded or it is a dead letter, so that no commit
/// waits for the outside world. An effect is called only once the record's storing has been committed.
class AsyncOperator final : public Outgoing {
 public:
  AsyncOperator(TaskContext& context, const OperatorNode& node);

  void receive(const Record& record, int input) override;
  bool redrive(const std::string& keyed, int input, Time w) override;
  Time advance(const Advance& advance) override;
  [[nodiscard]] Time due_at() const override { return queue_.due_at(); }

  void launch() override;
  [[nodiscard]] bool due() const override {
    return traffic_.landed->load(std::memory_order_relaxed) ||
           (wakes_at_ != time_after_all && context_.environment.clock.now() >= wakes_at_);
  }
  /// Whether its task should stop reading for now.
  [[nodiscard]] bool saturated() const { return saturated_; }
  [[nodiscard]] bool busy() const override { return !queue_.calling().empty() || wakes_at_ != time_after_all; }
  void committed() override;
  /// Starts no more calls. Returns whether any is still under way.
  bool wind_down();

  [[nodiscard]] std::any hand_over() override { return std::move(traffic_); }
  void take_over(const std::any& handed) override { traffic_ = std::any_cast<Traffic>(handed); }

 private:
  struct Traffic {
    std::map<CallQueue::Number, std::shared_ptr<PendingCall>> pending_calls;
    std::shared_ptr<std::atomic<bool>> landed = std::make_shared<std::atomic<bool>>(false);
    CallQueue::Number committed_through = 0;
    bool winding_down = false;
  };

  [[nodiscard]] EffectFence::Verdict judge(const Record& record) const;
  void note_fired(const Record& record);
  void land(std::size_t& effort);
  void settle(CallQueue::Number number, const PendingCall& pending_call, const PendingCall::Outcome& outcome);
  void begin_due(std::size_t& effort);

  Traffic traffic_;
  TaskContext& context_;
  const CallNode& node_;
  /// Only for an effect in a live run.
  std::optional<EffectUpstream> upstream_;
  const EffectFence* fence_ = nullptr;
  /// How many run the effect.
  std::int32_t tasks_ = 1;
  CallQueue queue_;
  std::string keyed_;
  Time wakes_at_ = time_after_all;
  bool awaits_commit_ = false;
  bool saturated_ = false;
};

}  // namespace millrace::detail
