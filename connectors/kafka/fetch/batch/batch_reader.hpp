#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <millrace/connectors/kafka/fetch/batch/fetch_queue.hpp>
#include <millrace/connectors/kafka/fetch/partition_reader.hpp>

namespace millrace::detail::kafka {

/// Turns a partition's fetched batches into records, on the thread that processes them. It decompresses each batch just
/// before it is read, and the records are views of that buffer.
class BatchReader final : public PartitionReader, private HeaderSource {
 public:
  /// What the readers of one fetcher share.
  struct Shared {
    EndWatcher& ends;
    BufferPool& buffers;
    /// A batch may decompress to this size.
    std::size_t largest_batch;
    /// Called when a reader has made room in its queue, or has begun to wait for it.
    std::function<void()> on_demand;
    /// Called when a reader is destroyed.
    std::function<void(const FetchQueue&)> on_close;
    Decompressor decompressor;
    /// How many readers hold decompressed batches.
    std::size_t decompressing_readers = 0;
  };

  BatchReader(Shared& shared, const PartitionRange& range, std::shared_ptr<FetchQueue> queue);
  ~BatchReader() override;

  Batch read(std::size_t most) override;
  [[nodiscard]] std::optional<RecordEpoch> last_epoch(std::int64_t position) const override;
  [[nodiscard]] bool holds_scarce_memory() const override;

 private:
  [[nodiscard]] bool at_stable_end() const override;
  [[nodiscard]] std::int64_t high_watermark() const override { return queue_->high_watermark; }
  std::span<const Header> headers_of(const void* record) override;

  bool begin_next_batch();
  bool take_from_queue();
  std::optional<std::string_view> records_of(const RecordBatch& batch);
  void take_records(std::size_t most);
  void hold_decompressed(BufferPool::Buffer buffer);

  Shared& shared_;
  std::shared_ptr<FetchQueue> queue_;

  /// The response that is being read. Its `batches` are those that have not been begun.
  FetchedBatches fetched_;
  CommittedFilter filter_;
  RecordBatch batch_;
  RecordCursor cursor_;
  /// Holds the decompressed batches that `records_` and `cursor_` point into. `room_` is the rest of it.
  BufferPool::Buffer decompressed_;
  std::span<char> room_;
  /// A little more than the factor by which the last batch grew when it was decompressed.
  double growth_ = 4;

  std::vector<RawRecord> records_;
  /// The last record before `records_`, and the last of `records_` from each batch.
  std::optional<RecordEpoch> read_before_;
  std::vector<RecordEpoch> batch_ends_;
  /// The header bytes of those of `records_` that have headers. The records point to these elements.
  std::deque<std::string_view> header_bytes_;
  std::vector<Header> headers_;
  /// The element of `header_bytes_` that `headers_` was read from.
  const void* headers_read_from_ = nullptr;
};

}  // namespace millrace::detail::kafka
