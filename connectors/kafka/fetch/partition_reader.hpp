#pragma once

#include <memory>
#include <optional>
#include <string>

#include <millrace/connectors/kafka/fetch/end_watcher.hpp>
#include <millrace/engine/io/topics.hpp>

namespace millrace::detail::kafka {

/// What to read of one partition.
struct PartitionRange {
  TopicPartition partition;
  /// The id as `TopicDescription` has it, or empty if the broker gives topics no ids.
  std::string topic_id;
  std::int64_t start = 0;
  std::optional<std::int64_t> end;
  /// The last record before `start`, as in `ReadRequest`. Transaction markers may lie between the two, and may belong
  /// to a later epoch. So fetching starts right after this record, where the leader can confirm the epoch.
  std::optional<RecordEpoch> last_read;
};

/// Gets the records of a consumer's partitions from the brokers.
class Fetcher {
 public:
  virtual ~Fetcher() = default;

  /// The reader must not outlive the fetcher.
  [[nodiscard]] virtual std::unique_ptr<Reader> open(const PartitionRange& range) = 0;
  /// Called whenever the reading thread has nothing to do.
  virtual void note_idle_thread() {}
};

/// What the readers of both fetchers have in common.
class PartitionReader : public Reader {
 public:
  std::optional<EndProbe> probe_end() final { return ends_.probe(range_.partition); }
  [[nodiscard]] std::optional<std::int64_t> known_end() final;
  [[nodiscard]] std::string locate(const RawRecord& record) const final;
  [[nodiscard]] std::optional<double> progress() const final;

 protected:
  PartitionReader(const PartitionRange& range, EndWatcher& ends) : range_(range), position_(range.start), ends_(ends) {}

  [[nodiscard]] bool has_ended() const { return range_.end && position_ >= *range_.end; }
  [[nodiscard]] Batch::State state() const;

  /// Whether the last fetch had no committed record beyond the position.
  [[nodiscard]] virtual bool at_stable_end() const = 0;
  /// Returns a negative number before the first fetch.
  [[nodiscard]] virtual std::int64_t high_watermark() const = 0;

  const PartitionRange range_;
  std::int64_t position_;

 private:
  EndWatcher& ends_;
};

// The errors that stop a reader. `offset` is where it was to go on.
[[nodiscard]] SystemFault truncation_error(const TopicPartition& partition, std::int64_t offset);
[[nodiscard]] OffsetsLost lost_offset_error(const TopicPartition& partition, std::int64_t offset);
[[nodiscard]] SystemFault deleted_topic_error(const TopicPartition& partition);
[[nodiscard]] SystemFault read_error(const TopicPartition& partition, std::int64_t offset, std::string_view why);

/// Returns the error for a batch that needs more than `limit` bytes. Its message starts with `what_failed`.
[[nodiscard]] SystemFault oversized_batch_error(std::string_view what_failed, std::size_t limit);

}  // namespace millrace::detail::kafka
