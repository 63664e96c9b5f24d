#include <millrace/engine/operators/async/pending_call.hpp>

#include <new>
#include <thread>

#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/core/system_fault.hpp>
#include <millrace/engine/context/rethrow.hpp>
#include <millrace/engine/operators/async/background_threads.hpp>
#include <millrace/engine/operators/async/call_node.hpp>

namespace millrace::detail {
namespace {

constexpr std::chrono::seconds idle_thread_life{30};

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
    : record_(node.keys, node.values, std::move(keyed)),
      attempt_{record_.info(), idempotency_key(node.name, record_.info().origin), number, node.options.timeout},
      on_complete_(std::move(on_complete)) {
  if (node.results != nullptr) result_.emplace(*node.results);
}

bool PendingCall::take_off(std::shared_ptr<CallExecutor> executor) {
  const std::scoped_lock lock(mutex_);
  if (cancelled_) return false;
  executor_ = std::move(executor);
  deadline_ = Steady::now() + attempt_.timeout;
  return true;
}

void PendingCall::check_timeout() {
  if (outcome_ || !deadline_ || Steady::now() < *deadline_) return;
  outcome_ = {Outcome::Kind::failed, "no answer came within its timeout of " + to_string(attempt_.timeout)};
}

void PendingCall::complete(const std::exception_ptr& fault) {
  std::unique_lock lock(mutex_);
  if (fault) check_timeout();
  if (!outcome_) outcome_ = outcome_of(fault);
  const std::shared_ptr<CallExecutor> executor = std::move(executor_);
  changed_.notify_all();
  lock.unlock();
  if (executor) executor->leave();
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

void PendingCall::await() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return outcome_.has_value(); });
}

void CallExecutor::submit(const std::shared_ptr<PendingCall>& pending_call) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(pending_call);
  dispatch();
}

void CallExecutor::run_now(const std::shared_ptr<PendingCall>& pending_call) const {
  start(pending_call);
  pending_call->await();
}

void CallExecutor::leave() {
  const std::scoped_lock lock(mutex_);
  ++free_;
  --outgoing_threads;
  dispatch();
}

// The threads are detached, since one whose call never returns could not be joined.
void CallExecutor::dispatch() {
  for (; free_ > 0 && !waiting_.empty(); waiting_.pop_front()) {
    std::shared_ptr<PendingCall> pending_call = waiting_.front().lock();
    if (!pending_call || !pending_call->take_off(shared_from_this())) continue;
    --free_;
    ++outgoing_threads;
    cleared_.push_back(std::move(pending_call));
    work_.notify_one();
    if (threads_ >= (blocks_ ? busy_threads_ + cleared_.size() : 1)) continue;
    std::thread([executor = shared_from_this()] { executor->serve(); }).detach();
    ++threads_;
  }
}

void CallExecutor::serve() {
  std::unique_lock lock(mutex_);
  while (work_.wait_for(lock, idle_thread_life, [this] { return !cleared_.empty(); })) {
    const std::shared_ptr<PendingCall> pending_call = std::move(cleared_.front());
    cleared_.pop_front();
    ++busy_threads_;
    lock.unlock();
    start(pending_call);
    lock.lock();
    --busy_threads_;
  }
  --threads_;
}

void CallExecutor::start(const std::shared_ptr<PendingCall>& pending_call) const {
  try {
    call_(pending_call);
  } catch (...) {
    pending_call->complete(std::current_exception());
  }
}

}  // namespace millrace::detail
