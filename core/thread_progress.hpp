#pragma once

#include <atomic>
#include <cstdint>

namespace millrace::detail {

/// What a thread is working on, for whoever must say so if it crashes or hangs: its signal handler, or a watchdog on
/// another thread. Only the thread itself writes. The texts belong to the plan.
struct ThreadProgress {
  /// A value that costs no more to set than a plain one.
  template <class T>
  class Noted {
   public:
    void set(T value) { value_.store(value, std::memory_order_relaxed); }
    [[nodiscard]] T get() const { return value_.load(std::memory_order_relaxed); }

   private:
    std::atomic<T> value_{};
  };

  /// Says that the thread is not stuck.
  void beat() { beats.set(beats.get() + 1); }

  /// The label of the operator that runs. Null outside operators.
  Noted<const char*> node;
  /// The input that the task has read last.
  Noted<const char*> topic;
  Noted<std::int32_t> partition;
  Noted<std::int64_t> offset;
  /// The record's number within a frame, or -1.
  Noted<std::int64_t> item;
  /// False while windows close: the offset is then only where the input stands.
  Noted<bool> on_record;
  Noted<std::uint64_t> beats;
};

inline constinit thread_local ThreadProgress thread_progress;

}  // namespace millrace::detail
