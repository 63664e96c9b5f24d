#pragma once

#include <condition_variable>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include <millrace/core/time.hpp>

namespace millrace::detail::kafka {

/// Runs calls that may never return on a thread of its own, so that the caller can give up on them. The thread serves
/// one call after another, and is replaced only after a call has been given up.
class TimedCaller {
 public:
  /// After `timeout`, this returns nothing and leaves the call running, so the call must own everything that it uses.
  /// `while_waiting` is called twice a second.
  template <class Call>
  auto call(Duration timeout, Call call, const std::function<void()>& while_waiting = {})
      -> std::optional<decltype(call())> {
    const auto result = std::make_shared<std::optional<decltype(call())>>();
    // The call is destroyed before the caller goes on, and with it what it owns.
    std::packaged_task<void()> task([result, call = std::optional(std::move(call))]() mutable {
      *result = (*call)();
      call.reset();
    });
    return run(timeout, std::move(task), while_waiting) ? std::move(*result) : std::nullopt;
  }

 private:
  struct Mailbox {
    std::mutex mutex;
    std::condition_variable_any changed;
    std::packaged_task<void()> task;
  };

  static void serve(const std::stop_token& stop, const std::shared_ptr<Mailbox>& mailbox);
  bool run(Duration timeout, std::packaged_task<void()> task, const std::function<void()>& while_waiting);

  std::shared_ptr<Mailbox> mailbox_;
  std::jthread thread_;
};

}  // namespace millrace::detail::kafka
