#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include <millrace/connectors/kafka/client/client.hpp>
#include <millrace/connectors/kafka/client/wakeup.hpp>
#include <millrace/connectors/kafka/fetch/librdkafka/fetch_controller.hpp>
#include <millrace/connectors/kafka/fetch/librdkafka/fetch_wait.hpp>
#include <millrace/connectors/kafka/fetch/partition_reader.hpp>
#include <millrace/engine/io/topics.hpp>

namespace millrace::detail::kafka {

/// The engine reads its partitions at different speeds, and pausing a partition in librdkafka discards what has already
/// been fetched. So each partition gets this reader, with a queue of its own. A full queue holds back the fetches of
/// that partition only, and loses nothing.
class MessageReader final : public PartitionReader, private HeaderSource, private FetchController::Partition {
 public:
  /// The objects that the readers of one consumer share. A reader notifies `wakeup` when records arrive.
  struct Shared {
    const Client& client;
    EndWatcher& ends;
    FetchController& controller;
    FetchWait& fetch_wait;
    const Wakeup& wakeup;
  };

  MessageReader(const Shared& shared, const PartitionRange& range);
  ~MessageReader() override;

  Batch read(std::size_t most) override;
  [[nodiscard]] std::optional<RecordEpoch> last_epoch(std::int64_t position) const override;

 private:
  [[nodiscard]] const TopicPartition& partition() const override { return range_.partition; }
  void start_fetching() override;
  void stop_fetching() noexcept override;

  void release();
  void take_messages(std::size_t most);
  void add_record(const rd_kafka_message_t& message);
  std::span<const Header> headers_of(const void* message) override;
  void handle_error(const rd_kafka_message_t& message);
  [[nodiscard]] bool at_stable_end() const override { return at_eof_; }
  [[nodiscard]] std::int64_t high_watermark() const override;

  Shared shared_;
  /// The offset and leader epoch of the last record read, and of the last record before the batch that held it.
  std::optional<RecordEpoch> last_read_;
  std::optional<RecordEpoch> read_before_batch_;
  /// True while fetching has started right after the last record read, which is earlier than `position_`, and nothing
  /// has arrived yet.
  bool fetches_early_ = false;
  bool at_eof_ = false;
  /// False only if the queue is certainly empty. This keeps reading a quiet partition cheap, because hundreds of them
  /// are read between any two batches of a busy one.
  std::atomic<bool> may_have_messages_ = true;
  TopicHandle topic_;
  Queue queue_;
  std::vector<rd_kafka_message_t*> held_;
  std::vector<RawRecord> records_;
  std::vector<Header> headers_;
  /// The message whose headers are in `headers_`.
  const void* unpacked_ = nullptr;
};

}  // namespace millrace::detail::kafka
