#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <span>

namespace millrace::detail::kafka {

/// Fresh memory costs a page fault for every 4 KiB, which is more than it costs to receive those bytes. This class
/// reuses a fetcher's buffers, and counts them against one budget. It is safe from any thread, and must outlive its
/// buffers.
class BufferPool {
 public:
  /// Returns to the pool when it is destroyed.
  class Buffer {
   public:
    Buffer() = default;

    [[nodiscard]] std::span<char> bytes() const { return {bytes_.get(), bytes_ ? bytes_.get_deleter().size : 0}; }
    [[nodiscard]] std::size_t size() const { return bytes().size(); }

   private:
    friend class BufferPool;
    struct GiveBack {
      BufferPool* pool;
      std::size_t size;
      void operator()(char* bytes) const { pool->give_back(bytes, size); }
    };
    std::unique_ptr<char, GiveBack> bytes_;
  };

  explicit BufferPool(std::size_t budget) : budget_(budget) {}

  /// Returns an uninitialized buffer of at least this size, even if that exceeds the budget. It is for the caller to
  /// respect `available`.
  [[nodiscard]] Buffer take(std::size_t size);

  /// The part of the budget that is not in use.
  [[nodiscard]] std::size_t available() const {
    const std::size_t in_use = in_use_;
    return in_use < budget_ ? budget_ - in_use : 0;
  }

 private:
  using Bytes = std::unique_ptr<char[]>;

  void give_back(char* bytes, std::size_t size) noexcept;
  void trim();

  const std::size_t budget_;
  std::atomic<std::size_t> in_use_ = 0;
  std::mutex mutex_;
  /// The buffers that are not in use, by size, and the sum of their sizes.
  std::multimap<std::size_t, Bytes> spare_;
  std::size_t spare_bytes_ = 0;
};

}  // namespace millrace::detail::kafka
