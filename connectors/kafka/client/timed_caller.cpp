#include <millrace/connectors/kafka/client/timed_caller.hpp>

#include <algorithm>

#include <millrace/core/thread_progress.hpp>

namespace millrace::detail::kafka {

void TimedCaller::serve(const std::stop_token& stop, const std::shared_ptr<Mailbox>& mailbox) {
  for (;;) {
    std::unique_lock lock(mailbox->mutex);
    if (!mailbox->changed.wait(lock, stop, [&] { return mailbox->task.valid(); })) return;
    std::packaged_task<void()> task = std::move(mailbox->task);
    lock.unlock();
    task();
  }
}

bool TimedCaller::run(Duration timeout, std::packaged_task<void()> task, const std::function<void()>& while_waiting) {
  if (!thread_.joinable()) thread_ = std::jthread(serve, mailbox_ = std::make_shared<Mailbox>());
  std::future<void> done = task.get_future();
  {
    const std::scoped_lock lock(mailbox_->mutex);
    mailbox_->task = std::move(task);
  }
  mailbox_->changed.notify_one();

  constexpr Duration beat_interval{500};
  for (Duration left = timeout; left > Duration::zero(); left -= beat_interval) {
    if (done.wait_for(std::min(left, beat_interval)) == std::future_status::ready) {
      done.get();
      return true;
    }
    thread_progress.beat();
    if (while_waiting) while_waiting();
  }
  thread_.request_stop();
  thread_.detach();
  return false;
}

}  // namespace millrace::detail::kafka
