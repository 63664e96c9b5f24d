#include <millrace/engine/operators/async/async_operator.hpp>

#include <fmt/format.h>

#include <millrace/core/log.hpp>
#include <millrace/engine/context/rethrow.hpp>
#include <millrace/engine/dead_letter/redrive_reader.hpp>
#include <millrace/engine/dead_letter/savepoint.hpp>
#include <millrace/engine/io/task_count.hpp>

namespace millrace::detail {
namespace {

// A replay shortens the delay before a retry, because its user is waiting for the result.
constexpr Duration longest_wait_in_replay = std::chrono::seconds(1);

}  // namespace

AsyncOperator::AsyncOperator(TaskContext& context, const OperatorNode& node, std::optional<RunningCalls> inherited)
    : context_(context),
      settings_(context.environment.settings.operators.of<AsyncSettings>()),
      operator_node_(node),
      node_(node.defined_as<AsyncDefinition>()->calls),
      queue_(context.state, node_.name) {
  running_ = inherited ? *std::move(inherited) : RunningCalls{.committed_through = queue_.last_added()};
  const Environment& environment = context.environment;
  if (!node_.is_effect() || !environment.live()) return;
  upstream_.emplace(environment.plan, node.index);
  if (settings_.fences == nullptr || !settings_.fences->contains(node_.name)) return;
  fence_ = &settings_.fences->at(node_.name);
  tasks_ = count_tasks(environment.topics, environment.plan.subtopology_of(node.index), true);
}

Operator::Successor AsyncOperator::hand_over() {
  return [&context = context_, &node = operator_node_, running = std::move(running_)] {
    return std::make_unique<AsyncOperator>(context, node, running);
  };
}

EffectFence::Verdict AsyncOperator::judge(const Record& record) const {
  if (fence_ == nullptr) return EffectFence::Verdict::fires;
  return fence_->judge(upstream_->candidate_of(record.info), context_.partition, tasks_);
}

// A reset uses the effect's watermark to tell which results have had the effect. Some results arrive ahead of that
// watermark, so they are recorded one by one. They come from a task that is ahead of the others, or from a window whose
// other keys are still to come.
void AsyncOperator::note_fired(const Record& record) {
  if (!upstream_ || !upstream_->waits_for_watermark || upstream_->lacks_watermark) return;
  if (upstream_->candidate_of(record.info).made_by_watermark)
    queue_.note_fired(record.info.origin, record.effective_time());
}

void AsyncOperator::receive(const Record& record, int /*input*/) {
  const Environment& environment = context_.environment;
  using Verdict = EffectFence::Verdict;
  const Verdict verdict = judge(record);
  if (node_.is_effect() && (!environment.live() || verdict == Verdict::handled)) {
    ++context_.counters.effects_held_back;
    return outlet().send(record);
  }
  if (verdict == Verdict::dead) {
    const Failure failure{
        fmt::format("'{}' is not called unasked for the record from {}, which was a dead letter before "
                    "the application started over",
                    node_.name, name_record(record.info)),
        operator_node_.index};
    return write_dead_letter(context_, failure, record, node_.keys.layout(), node_.values.layout());
  }
  pack_keyed(record, node_.keys.layout(), node_.values.layout(), keyed_);
  queue_.add(keyed_, record.effective_time(), record.info.has_key, environment.clock.now());
}

void AsyncOperator::requeue(const std::string& keyed, int input, Time watermark) {
  const RedrivenKeyedRecord returned(node_.keys, node_.values, keyed, watermark);
  const Record record = returned.get();
  const Time now = context_.environment.clock.now();
  pack_keyed(record, node_.keys.layout(), node_.values.layout(), keyed_);
  input == after_effect ? queue_.add_called(keyed_, record.effective_time(), now)
                        : queue_.add(keyed_, record.effective_time(), record.info.has_key, now);
}

Time AsyncOperator::advance(const Advance& advance) {
  running_.has_work->store(false);
  collect_outcomes(advance.effort);
  begin_due(advance.effort);
  const Time passed = queue_.pass(advance.watermark, advance.effort);
  queue_.close_cursor();
  // A backlog that only waits for a retry must not stop the task, so the task is saturated only while calls are running
  // or await a commit.
  saturated_ = queue_.untried() >= settings_.call_backlog && (awaits_commit_ || !queue_.calling().empty());
  return passed;
}

void AsyncOperator::collect_outcomes(std::size_t& effort) {
  for (const auto& [number, pending_call] : running_.pending_calls) {
    if (effort == 0) return;
    const std::optional<PendingCall::Outcome> outcome = pending_call->outcome();
    if (!outcome) continue;
    --effort;
    apply_outcome(number, *pending_call, *outcome);
  }
}

void AsyncOperator::apply_outcome(CallQueue::Number number, const PendingCall& pending_call,
                                  const PendingCall::Outcome& outcome) {
  const Environment& environment = context_.environment;
  const Record record = pending_call.record();
  const std::int32_t attempts = pending_call.attempt().number;
  const Time now = environment.clock.now();
  if (outcome.kind == PendingCall::Outcome::Kind::done) {
    if (node_.is_effect() && queue_.needs_call(number)) ++context_.counters.effects;
    note_fired(record);
    queue_.remove(number, record.effective_time(), now);
    const int input = node_.is_effect() ? after_effect : 0;
    return Savepoint::release(
        context_,
        {node_.name, std::to_string(number), record, node_.keys.layout(), node_.values.layout(), input, attempts},
        [&] { outlet().send({record.info, record.key, node_.is_effect() ? record.value : pending_call.result()}); });
  }

  Failure failure{.error = fmt::format("'{}' failed for the record from {}: {}", node_.name, name_record(record.info),
                                       outcome.error),
                  .node = operator_node_.index,
                  .attempts = attempts};
  if (outcome.kind == PendingCall::Outcome::Kind::out_of_memory) throw SystemFault(failure.error);
  if (outcome.kind == PendingCall::Outcome::Kind::failed_permanently || attempts > std::ssize(node_.options.retries)) {
    queue_.remove(number, record.effective_time(), now);
  } else {
    failure.retry_after = node_.options.retries[attempts - 1];
    const Duration wait = std::min(*failure.retry_after, environment.live() ? never : longest_wait_in_replay);
    queue_.retry(number, now + wait, node_.options.keep_key_order, now);
    if (log::worth_repeating(++context_.counters.retries))
      log::warning(fmt::format("trying again in {}, as {}", to_string(wait), failure.error));
    if (!environment.live()) return;
  }
  write_dead_letter(context_, failure, record, node_.keys.layout(), node_.values.layout());
}

void AsyncOperator::begin_due(std::size_t& effort) {
  const Time now = context_.environment.clock.now();
  awaits_commit_ = false;
  wakes_at_ = time_after_all;
  while (!running_.winding_down && std::ssize(queue_.calling()) < node_.options.concurrency && effort > 0) {
    wakes_at_ = queue_.first_due_before(time_after_all);
    if (wakes_at_ > now) return;
    wakes_at_ = time_after_all;
    awaits_commit_ = node_.is_effect() && queue_.first_due() > running_.committed_through;
    if (awaits_commit_) return;
    --effort;
    queue_.begin_first_due();
  }
}

void AsyncOperator::start_background_work() {
  const Environment& environment = context_.environment;
  std::erase_if(running_.pending_calls, [&](const auto& pending_call) {
    const auto call = queue_.calling().find(pending_call.first);
    return call == queue_.calling().end() || call->second != pending_call.second->attempt().number;
  });
  for (const auto& [number, attempt] : queue_.calling()) {
    if (running_.winding_down || running_.pending_calls.contains(number)) continue;
    const auto on_complete = [flag = running_.has_work, wake = environment.wake] {
      if (!flag->exchange(true) && wake) wake();
    };
    const auto pending_call = running_.pending_calls[number] =
        std::make_shared<PendingCall>(node_, queue_.keyed(number), attempt, on_complete);
    if (queue_.needs_call(number)) {
      settings_.calls_inline ? pending_call->run_now() : pending_call->submit_to(*node_.executor);
    } else {
      pending_call->complete(nullptr);
    }
  }
  const Time now = environment.clock.now();
  for (const auto& [number, pending_call] : running_.pending_calls)
    wakes_at_ = std::min(wakes_at_, now + pending_call->time_left());
}

void AsyncOperator::after_commit() {
  running_.committed_through = queue_.last_added();
  if (awaits_commit_) running_.has_work->store(true);
}

bool AsyncOperator::wind_down() {
  running_.winding_down = true;
  std::erase_if(running_.pending_calls, [](const auto& pending_call) { return pending_call.second->cancel(); });
  return !running_.pending_calls.empty();
}

}  // namespace millrace::detail
