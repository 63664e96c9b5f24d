#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include <millrace/connectors/kafka/client/client.hpp>
#include <millrace/connectors/kafka/client/wakeup.hpp>
#include <millrace/connectors/kafka/fetch/end_watcher.hpp>
#include <millrace/connectors/kafka/fetch/fetch_controller.hpp>
#include <millrace/connectors/kafka/fetch/fetch_wait.hpp>
#include <millrace/engine/io/topics.hpp>

namespace millrace::detail::kafka {

/// Reads one partition through a queue of its own. A full queue holds back that partition's fetches and no other's,
/// without the loss of fetched data that pausing would bring.
class PartitionReader final : public Reader, private HeaderSource, private FetchController::Fetcher {
 public:
  /// What the readers of one consumer share. They ring the wake-up when records arrive.
  struct Shared {
    const Client& client;
    EndWatcher& ends;
    FetchController& controller;
    FetchWait& fetch_wait;
    const Wakeup& wakeup;
  };

  struct Range {
    std::int64_t start = 0;
    std::optional<std::int64_t> end;
    /// As in `ReadRequest`.
    std::optional<RecordEpoch> last_read;
  };

  PartitionReader(const Shared& shared, TopicPartition partition, const Range& range);
  ~PartitionReader() override;

  Batch read(std::size_t most) override;
  std::optional<EndProbe> probe_end() override { return shared_.ends.probe(partition_); }
  [[nodiscard]] std::optional<std::int64_t> known_end() override;
  [[nodiscard]] std::optional<RecordEpoch> last_epoch(std::int64_t position) const override;
  [[nodiscard]] std::string locate(const RawRecord& record) const override;
  [[nodiscard]] std::optional<double> progress() const override;

 private:
  [[nodiscard]] const TopicPartition& partition() const override { return partition_; }
  void start_fetching() override;
  void stop_fetching() noexcept override;

  void release();
  void take_messages(std::size_t most);
  void add_record(const rd_kafka_message_t& message);
  std::span<const Header> headers_of(const void* message) override;
  [[noreturn]] void refuse_truncated() const;
  void handle_error(const rd_kafka_message_t& message);
  [[nodiscard]] Batch::State state() const;
  [[nodiscard]] std::int64_t end_at_last_fetch() const;

  Shared shared_;
  TopicPartition partition_;
  std::int64_t start_;
  std::optional<std::int64_t> end_;
  std::int64_t position_;
  /// Of the last record that has been read, and of the last before the batch that held it.
  std::optional<RecordEpoch> last_read_;
  std::optional<RecordEpoch> read_before_batch_;
  /// Fetching has started just after the last record read, which is before the position, and has brought nothing yet.
  bool fetches_early_ = false;
  bool at_eof_ = false;
  /// False if the queue is sure to be empty. Hundreds of quiet partitions are read between any two batches of a busy
  /// one.
  std::atomic<bool> may_have_messages_ = true;
  TopicHandle topic_;
  Queue queue_;
  std::vector<rd_kafka_message_t*> held_;
  std::vector<RawRecord> records_;
  std::vector<Header> headers_;
  /// The message whose headers those are.
  const void* unpacked_ = nullptr;
};

}  // namespace millrace::detail::kafka
