#include <millrace/engine/source/decode_pool.hpp>

#include <algorithm>
#include <chrono>

namespace millrace::detail {

DecodePool::DecodePool(int threads, std::size_t most_bytes) : most_bytes_(most_bytes) {
  for (int each = 0; each < threads; ++each)
    threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
}

std::size_t DecodePool::max_ahead() const {
  constexpr std::size_t pieces_per_thread = 4;
  return std::max<std::size_t>(2, pieces_per_thread * (threads_.size() + 1) / jobs_.size());
}

// Spin briefly before sleeping. Most waits are for one read of a file, which takes less time than waking a thread. That
// is also why the pool does not queue its work on Asio's `thread_pool`, whose idle threads sleep at once.
void DecodePool::await_change(Lock& lock) {
  constexpr std::chrono::microseconds awake{200};
  const auto changed = [this, seen = changes_.load()] { return changes_ != seen; };
  lock.unlock();
  const auto until = std::chrono::steady_clock::now() + awake;
  while (!changed() && std::chrono::steady_clock::now() < until) std::this_thread::yield();
  lock.lock();
  changed_.wait(lock, changed);
}

void DecodePool::serve(const std::stop_token& stop) {
  const std::stop_callback wake(stop, [&] {
    const Lock held = lock();
    announce_change();
  });
  for (Lock held = lock(); !stop.stop_requested();) {
    bool helped = false;
    for (std::size_t tries = jobs_.size(); tries > 0 && !helped; --tries)
      helped = jobs_[turn_++ % jobs_.size()]->help(held);
    if (!helped) await_change(held);
  }
}

}  // namespace millrace::detail
