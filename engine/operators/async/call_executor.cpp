#include <millrace/engine/operators/async/call_executor.hpp>

#include <thread>

namespace millrace::detail {

void CallExecutor::submit(Job job) {
  const std::scoped_lock lock(mutex_);
  jobs_.push_back(std::move(job));
  job_added_.notify_one();
  if (threads_ == max_threads_ || threads_ >= busy_threads_ + jobs_.size()) return;
  std::thread(&CallExecutor::run_jobs, shared_from_this()).detach();
  ++threads_;
}

void CallExecutor::run_jobs() {
  constexpr std::chrono::seconds max_idle_time{30};
  std::unique_lock lock(mutex_);
  while (job_added_.wait_for(lock, max_idle_time, [this] { return !jobs_.empty(); })) {
    const Job job = std::move(jobs_.front());
    jobs_.pop_front();
    ++busy_threads_;
    permit_returned_.wait(lock, [this] { return free_permits_ > 0; });
    --free_permits_;
    ++running_jobs;
    lock.unlock();
    job(Permit(nullptr, [self = shared_from_this()](void* /*null*/) { self->return_permit(); }));
    lock.lock();
    --busy_threads_;
  }
  --threads_;
}

void CallExecutor::return_permit() {
  const std::scoped_lock lock(mutex_);
  ++free_permits_;
  --running_jobs;
  permit_returned_.notify_one();
}

}  // namespace millrace::detail
