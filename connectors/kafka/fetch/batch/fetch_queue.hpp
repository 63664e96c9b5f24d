#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <vector>

#include <millrace/connectors/kafka/network/buffer_pool.hpp>
#include <millrace/connectors/kafka/protocol/record_batch.hpp>

namespace millrace::detail::kafka {

/// One partition's share of one fetch response.
struct FetchedBatches {
  BufferPool::Buffer buffer;
  /// Whole batches within `buffer`. Their CRCs have been checked, and they are still compressed.
  std::string_view batches;
  std::vector<AbortedTransaction> aborted;
};

/// Carries one partition's batches from the fetcher's thread to the reader's.
class FetchQueue {
 public:
  void push(FetchedBatches fetched) {
    const std::scoped_lock lock(mutex_);
    bytes_ += fetched.buffer.size();
    queued_.push_back(std::move(fetched));
    has_news_ = true;
  }

  /// `pop` throws the error once it has returned all that was pushed.
  void fail(std::exception_ptr error) {
    const std::scoped_lock lock(mutex_);
    if (!error_) error_ = std::move(error);
    has_news_ = true;
  }

  /// It takes no lock if the queue is empty, because hundreds of quiet partitions are read between any two batches of a
  /// busy one.
  [[nodiscard]] std::optional<FetchedBatches> pop() {
    if (!has_news_) return std::nullopt;
    const std::scoped_lock lock(mutex_);
    if (queued_.empty()) std::rethrow_exception(error_);
    std::optional first(std::move(queued_.front()));
    queued_.pop_front();
    bytes_ -= first->buffer.size();
    has_news_ = !queued_.empty() || error_;
    return first;
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  /// The partition's ends at the last fetch. They are negative before the first.
  std::atomic<std::int64_t> high_watermark = -1;
  std::atomic<std::int64_t> last_stable_offset = -1;
  /// The reader sets this when it finds the queue empty. Such a partition is fetched even if the memory is used up.
  std::atomic<bool> reader_is_waiting = false;

 private:
  std::mutex mutex_;
  std::deque<FetchedBatches> queued_;
  std::exception_ptr error_;
  std::atomic<std::size_t> bytes_ = 0;
  std::atomic<bool> has_news_ = false;
};

}  // namespace millrace::detail::kafka
