#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace millrace::detail {

/// Threads that do for a worker what it would otherwise do itself. One lock guards them and the state of all their
/// jobs, as a piece of work takes far longer than its bookkeeping.
class DecodePool {
 public:
  using Lock = std::unique_lock<std::mutex>;

  class Job {
   public:
    virtual ~Job() = default;
    /// Does a piece of work, for which it lets go of the lock. Returns false at once if there is none.
    virtual bool help(Lock& lock) noexcept = 0;
  };

  /// Jobs work ahead only while they hold fewer than `most_bytes` in all.
  DecodePool(int threads, std::size_t most_bytes);

  [[nodiscard]] Lock lock() { return Lock(mutex_); }

  // The rest need the lock.

  void add(Job& job) { jobs_.push_back(&job); }
  void remove(Job& job) { std::erase(jobs_, &job); }

  /// How many pieces of work a job should have in hand at most.
  [[nodiscard]] std::size_t max_ahead() const;

  void hold(std::size_t bytes) { held_bytes_ += bytes; }
  void release(std::size_t bytes) { held_bytes_ -= bytes; }
  [[nodiscard]] bool has_room() const { return held_bytes_ < most_bytes_; }

  /// Waits until some job's state changes, and says that one has.
  void await_change(Lock& lock);
  void announce_change() {
    ++changes_;
    changed_.notify_all();
  }

 private:
  void serve(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<std::size_t> changes_ = 0;
  std::vector<Job*> jobs_;
  std::size_t turn_ = 0;
  std::size_t most_bytes_;
  std::size_t held_bytes_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace millrace::detail
