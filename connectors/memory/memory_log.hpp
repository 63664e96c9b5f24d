#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <millrace/engine/io/clock.hpp>
#include <millrace/engine/io/topics.hpp>
#include <millrace/engine/io/transaction.hpp>

namespace millrace::detail {

/// Tests and simulations need a Kafka cluster that is fast, repeatable, and can fail on demand. This class is such a
/// cluster in memory, with transactions, markers and group offsets, and with hooks to make it slow or faulty.
///
/// Workers reach it through a `MemoryMember`. Records that are written to its own `output` topics need no commit.
class MemoryLog final : public Topics {
 public:
  using TopicPartition = std::pair<std::string, std::int32_t>;

  struct Stored {
    std::optional<std::string> key;
    std::optional<std::string> value;
    std::optional<Time> timestamp;
    std::vector<std::pair<std::string, std::optional<std::string>>> headers;
    std::int32_t partition = 0;
    std::int64_t offset = 0;
    /// If this is set, the entry is not a record, and only raises its partition's watermark.
    std::optional<Time> watermark;
  };

  struct Transaction {
    enum class State { open, committed, aborted };

    State state = State::open;
    /// The group offsets that have been sent to the transaction. They are pending until it ends.
    std::vector<InputOffset> offsets;
    /// True once all the transaction's records are in the log and the commit request has been sent.
    bool ending = false;
    /// The offsets of the transaction's records in each partition.
    std::map<TopicPartition, OffsetRange> written;
  };

  /// The points in a member's transaction at which `on_moment` is called.
  enum class Moment { write, before_offsets, before_flush, before_commit, after_commit };

  /// Limits how many records one read of a partition returns. Zero stalls the partition.
  std::function<std::size_t(const std::string& topic, std::int32_t partition)> fetch_limit;
  /// A hook for injecting faults. It may throw.
  std::function<void(Moment)> on_moment;
  /// The offsets at which a task without a checkpoint starts. The default is the first record.
  std::map<TopicPartition, std::int64_t> start_offsets;
  /// The retention that the topics report. It removes nothing; only `delete_before` does.
  std::optional<Duration> retention;
  /// The size limit that the topics report. Larger records are still accepted.
  std::size_t largest_record = SIZE_MAX;
  /// How long `compact` keeps a tombstone.
  Duration tombstone_life = std::chrono::days(1);
  /// Set this to false to imitate brokers whose topics have no ids.
  bool has_topic_ids = true;
  /// If true, readers end at the end of their partitions, as in a replay.
  bool bounded = false;
  /// If this is not zero, writing to a missing topic creates the topic with this many partitions.
  std::int32_t partitions_on_demand = 0;

  explicit MemoryLog(const Clock& clock);
  ~MemoryLog() override;

  /// Creates a topic, and replaces any existing topic of that name.
  void create(const std::string& topic, std::int32_t partitions);
  [[nodiscard]] bool has(const std::string& topic) const { return topics_.contains(topic); }
  [[nodiscard]] std::vector<std::string> topics() const;
  void add_partitions(const std::string& topic, std::int32_t partitions);
  /// Appends to the partition that the record names. Without a transaction, the record is committed at once.
  void append(const std::string& topic, Stored record, const std::shared_ptr<Transaction>& transaction = nullptr);
  /// Creates the plan's missing topics. A partition count in the plan takes precedence over `partitions`.
  void provision(const Plan& plan, std::int32_t partitions);

  /// Returns the topic's committed records, one partition after another.
  [[nodiscard]] std::vector<Stored> records(const std::string& topic) const;
  [[nodiscard]] ReadWhole whole() const;
  [[nodiscard]] std::map<TopicPartition, std::int64_t>& group_offsets() { return group_offsets_; }
  /// Returns the group's offsets, with the metadata that was committed beside them.
  [[nodiscard]] std::vector<InputOffset> group_offsets_with_metadata() const;

  InputTopic& input(const std::string& name) override;
  OutputTopic& output(const std::string& name) override;

  /// Returns a copy of the record, with its partition chosen.
  [[nodiscard]] Stored prepare(const std::string& topic, const OutRecord& record) const;

  /// Aborts the open transaction of this transactional id, if any, and begins another.
  std::shared_ptr<Transaction> begin(const std::string& id);
  /// Commits or aborts the transaction. Does nothing if the transaction has already ended.
  void end(Transaction& transaction, bool commit);
  /// The latest transaction of each transactional id.
  [[nodiscard]] const std::map<std::string, std::shared_ptr<Transaction>>& transactions() const {
    return transactions_;
  }

  /// Whether an open transaction is about to change the group's offset.
  [[nodiscard]] bool offset_pending(const TopicPartition& partition) const;
  [[nodiscard]] std::int64_t first_offset(const TopicPartition& partition) const;
  [[nodiscard]] std::int64_t stable_end(const TopicPartition& partition) const;
  [[nodiscard]] std::int64_t high_end(const TopicPartition& partition) const;

  /// Removes the records before an offset, as retention does.
  void delete_before(const TopicPartition& place, std::int64_t offset);

  /// Drops the records from `offset` onwards, like a broker that loses data. Their offsets are used again.
  void lose_from(const TopicPartition& place, std::int64_t offset);

  /// Keeps only the last committed record of each key, and drops that too if it is a tombstone older than
  /// `tombstone_life`.
  void compact(const std::string& topic);

 private:
  struct Slot {
    Stored record;
    std::shared_ptr<const Transaction> transaction;
    std::optional<Time> first_cleaned;

    [[nodiscard]] bool is(Transaction::State state) const {
      return (transaction ? transaction->state : Transaction::State::committed) == state;
    }
  };
  struct Partition {
    std::deque<Slot> slots;
    std::int64_t first = 0;
    std::int64_t end = 0;
    /// The first offset of each open transaction.
    std::map<const Transaction*, std::int64_t> open;

    [[nodiscard]] std::int64_t stable_end() const;
  };
  struct Topic;
  class PartitionReader;

  [[nodiscard]] Topic& find(const std::string& name) const;
  [[nodiscard]] Partition& find(const TopicPartition& partition) const;

  const Clock& clock_;
  std::map<std::string, std::unique_ptr<Topic>> topics_;
  std::map<TopicPartition, std::int64_t> group_offsets_;
  std::map<TopicPartition, std::string> offset_metadata_;
  std::map<std::string, std::shared_ptr<Transaction>> transactions_;
  int topics_created_ = 0;
};

}  // namespace millrace::detail
