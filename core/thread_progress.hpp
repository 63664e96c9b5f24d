#pragma once

#include <atomic>
#include <cstdint>

namespace millrace::detail {

/// When a thread crashes or hangs, the report should name the operator and the record. Each thread keeps that
/// information here, where its signal handler or a watchdog on another thread can read it. Only the thread itself
/// writes. The plan owns the strings.
struct ThreadProgress {
  /// A value that other threads may read. It uses relaxed atomics, so setting it costs no more than a plain store.
  template <class T>
  class Relaxed {
   public:
    void set(T value) { value_.store(value, std::memory_order_relaxed); }
    [[nodiscard]] T get() const { return value_.load(std::memory_order_relaxed); }

   private:
    std::atomic<T> value_{};
  };

  /// Tells the watchdog that the thread is not stuck.
  void beat() { beats.set(beats.get() + 1); }

  /// The label of the operator that is running. It is null outside operators.
  Relaxed<const char*> node;
  /// The position of the input record that the task is working on, or has read last. When an operator throws, a source
  /// learns from `offset` which record of its batch has failed.
  Relaxed<const char*> topic;
  Relaxed<std::int32_t> partition;
  Relaxed<std::int64_t> offset;
  /// The index of the record within its repartition frame, or -1.
  Relaxed<std::int64_t> item;
  /// False while windows are being closed. The offset then shows only how far the input has been read.
  Relaxed<bool> on_record;
  Relaxed<std::uint64_t> beats;
};

inline constinit thread_local ThreadProgress thread_progress;

}  // namespace millrace::detail
