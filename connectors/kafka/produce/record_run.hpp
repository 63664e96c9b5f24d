#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include <millrace/connectors/kafka/network/buffer_pool.hpp>
#include <millrace/engine/io/topics.hpp>

namespace millrace::detail::kafka {

/// Copies of records, side by side in the order of their writing. The copies never move, so librdkafka can send them
/// without making its own.
class RecordRun {
 public:
  /// Returns an upper limit for the bytes that the record adds to a batch, before compression.
  [[nodiscard]] static std::size_t size_in_batch(const OutRecord& record);

  void add(const OutRecord& record, BufferPool& buffers);
  /// Each record's key and value last as long as the run, and its headers only during the call.
  void for_each(const std::function<void(const OutRecord&)>& visit) const;

  [[nodiscard]] std::size_t records() const { return records_; }
  /// The sum of `size_in_batch`.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  struct Block {
    BufferPool::Buffer buffer;
    std::size_t used = 0;
  };

  std::vector<Block> blocks_;
  std::size_t records_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace millrace::detail::kafka
