#include <millrace/engine/operators/async/pending_call.hpp>

#include <new>

#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/core/system_fault.hpp>
#include <millrace/engine/context/rethrow.hpp>
#include <millrace/engine/operators/async/call_node.hpp>

namespace millrace::detail {
namespace {

std::string idempotency_key(const std::string& name, const Origin& origin) {
  std::string key = fmt::format("{}:{}:{}:{}", name, origin.topic, origin.partition, origin.offset);
  return origin.branch.empty() ? key : key + ':' + hex(origin.branch);
}

PendingCall::Outcome outcome_of(const std::exception_ptr& fault) {
  using Kind = PendingCall::Outcome::Kind;
  try {
    if (fault) std::rethrow_exception(fault);
    return {};
  } catch (const PermanentFailure& failure) {
    return {Kind::failed_permanently, failure.what()};
  } catch (const std::bad_alloc& failure) {
    if (!is_system_fault(failure)) return {Kind::failed, failure.what()};
    return {Kind::out_of_memory, describe_system_fault(failure)};
  } catch (const std::exception& failure) {
    return {Kind::failed, failure.what()};
  } catch (...) {
    return {Kind::failed, "it threw something other than a std::exception"};
  }
}

}  // namespace

PendingCall::PendingCall(const CallNode& node, std::string keyed, std::int32_t number,
                         std::function<void()> on_complete)
    : function_(node.call),
      record_(node.keys, node.values, std::move(keyed)),
      attempt_{record_.info(), idempotency_key(node.name, record_.info().origin), number, node.options.timeout},
      on_complete_(std::move(on_complete)) {
  if (node.results != nullptr) result_.emplace(*node.results);
}

void PendingCall::submit_to(CallExecutor& executor) {
  executor.submit([queued = weak_from_this()](CallExecutor::Permit permit) {
    const std::shared_ptr<PendingCall> self = queued.lock();
    if (self && self->start(std::move(permit))) self->invoke();
  });
}

void PendingCall::run_now() {
  invoke();
  std::unique_lock lock(mutex_);
  completed_.wait(lock, [this] { return outcome_.has_value(); });
}

bool PendingCall::start(CallExecutor::Permit permit) {
  const std::scoped_lock lock(mutex_);
  if (cancelled_) return false;
  permit_ = std::move(permit);
  deadline_ = Steady::now() + attempt_.timeout;
  return true;
}

void PendingCall::invoke() {
  try {
    (*function_)(shared_from_this());
  } catch (...) {
    complete(std::current_exception());
  }
}

void PendingCall::check_timeout() {
  if (outcome_ || !deadline_ || Steady::now() < *deadline_) return;
  outcome_ = {Outcome::Kind::failed, "no answer came within its timeout of " + to_string(attempt_.timeout)};
}

void PendingCall::complete(const std::exception_ptr& fault) {
  std::unique_lock lock(mutex_);
  if (fault) check_timeout();
  if (!outcome_) outcome_ = outcome_of(fault);
  // Return the permit before the task can see the outcome, so that a program that then ends finds no running job.
  permit_.reset();
  completed_.notify_all();
  lock.unlock();
  on_complete_();
}

std::optional<PendingCall::Outcome> PendingCall::outcome() {
  const std::scoped_lock lock(mutex_);
  check_timeout();
  return outcome_;
}

Duration PendingCall::time_left() {
  const std::scoped_lock lock(mutex_);
  if (outcome_) return Duration::zero();
  return deadline_ ? std::chrono::ceil<Duration>(*deadline_ - Steady::now()) : attempt_.timeout;
}

bool PendingCall::cancel() {
  const std::scoped_lock lock(mutex_);
  cancelled_ = !deadline_ && !outcome_;
  return cancelled_;
}

}  // namespace millrace::detail
