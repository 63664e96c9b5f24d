#pragma once

#include <algorithm>
#include <functional>
#include <future>
#include <optional>
#include <thread>

#include <millrace/core/thread_progress.hpp>
#include <millrace/core/time.hpp>

namespace millrace::detail::kafka {

/// Runs a call that may never return on a thread of its own, and waits for it. After `timeout`, this returns nothing
/// and leaves the call running, so the call must own everything that it uses. `while_waiting` is called twice a second.
template <class Call>
auto call_with_timeout(Duration timeout, Call call, const std::function<void()>& while_waiting = {})
    -> std::optional<decltype(call())> {
  std::packaged_task<decltype(call())()> task(std::move(call));
  auto result = task.get_future();
  std::thread thread(std::move(task));
  constexpr Duration beat_interval{500};
  for (Duration left = timeout; left > Duration::zero(); left -= beat_interval) {
    if (result.wait_for(std::min(left, beat_interval)) == std::future_status::ready) {
      thread.join();
      return result.get();
    }
    thread_progress.beat();
    if (while_waiting) while_waiting();
  }
  thread.detach();
  return std::nullopt;
}

}  // namespace millrace::detail::kafka
