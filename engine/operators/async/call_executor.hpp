#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

namespace millrace::detail {

/// Runs the jobs that call other systems, so that no task waits for them. Each effect, lookup and read model has one
/// executor. Jobs start in the order in which they were submitted. Safe from any thread.
///
/// A call may never return, so the threads are detached and nothing joins them. They start when there is work, and end
/// after they have been idle for a while. Asio's `thread_pool` does not fit here: it starts all its threads at once,
/// and its destructor joins them.
class CallExecutor : public std::enable_shared_from_this<CallExecutor> {
 public:
  /// A job counts as running until its permit is destroyed. A job that only starts an asynchronous call keeps the
  /// permit until that call has completed.
  using Permit = std::shared_ptr<void>;
  /// A job must not throw. It may still be queued when the program ends, so it should capture only weak pointers.
  using Job = std::function<void(Permit)>;

  /// At most `concurrency` jobs run at once. Jobs that block need as many threads; other jobs share one thread.
  CallExecutor(std::int32_t concurrency, bool jobs_block)
      : max_threads_(jobs_block ? concurrency : 1), free_permits_(concurrency) {}

  void submit(Job job);

  /// How many jobs are running in the whole process. `main` checks this before it lets static objects be destroyed.
  static inline std::atomic<std::int64_t> running_jobs = 0;

 private:
  void run_jobs();
  void return_permit();

  const std::size_t max_threads_;
  std::mutex mutex_;
  std::condition_variable job_added_;
  std::condition_variable permit_returned_;
  std::deque<Job> jobs_;
  std::int32_t free_permits_;
  std::size_t threads_ = 0;
  std::size_t busy_threads_ = 0;
};

}  // namespace millrace::detail
