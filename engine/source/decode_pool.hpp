#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace millrace::detail {

/// Threads that read and decode batches ahead of a worker. One lock guards the pool and the state of all its jobs,
/// because a piece of work takes far longer than its bookkeeping.
class DecodePool {
 public:
  using Lock = std::unique_lock<std::mutex>;

  class Job {
   public:
    virtual ~Job() = default;
    /// Does one piece of work, and releases the lock while it works. Returns false at once if there is no work.
    virtual bool help(Lock& lock) noexcept = 0;
  };

  /// Jobs work ahead only while they hold fewer than `most_bytes` in all.
  DecodePool(int threads, std::size_t most_bytes);

  [[nodiscard]] Lock lock() { return Lock(mutex_); }

  // The caller must hold the lock for the methods below.

  void add(Job& job) { jobs_.push_back(&job); }
  void remove(Job& job) { std::erase(jobs_, &job); }

  /// The most pieces of work that one job should have prepared or in progress.
  [[nodiscard]] std::size_t max_ahead() const;

  void hold(std::size_t bytes) { held_bytes_ += bytes; }
  void release(std::size_t bytes) { held_bytes_ -= bytes; }
  [[nodiscard]] bool has_room() const { return held_bytes_ < most_bytes_; }

  /// `await_change` waits until a thread calls `announce_change`, to say that some job's state has changed.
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
