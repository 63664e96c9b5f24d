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

/// A cluster in memory, with Kafka's transactions, markers and group offsets, and hooks to make it slow or faulty.
/// What is written to its own outputs needs no commit. Workers reach it through a `MemoryMember`.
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
    /// With this it is no record, but raises its partition's watermark.
    std::optional<Time> watermark;
  };

  struct Transaction {
    enum class State { open, committed, aborted };

    State state = State::open;
    /// Sent, and so pending, once it is not empty.
    std::vector<InputOffset> offsets;
    /// All its records are in the log, and the request to commit it is on its way.
    bool ending = false;
    /// Where its records lie in each partition.
    std::map<TopicPartition, OffsetRange> written;
  };

  enum class Moment { write, before_offsets, before_flush, before_commit, after_commit };

  /// How many records a read of this partition may give. Zero stalls it.
  std::function<std::size_t(const std::string& topic, std::int32_t partition)> fetch_limit;
  /// May throw.
  std::function<void(Moment)> on_moment;
  /// Where a task without a checkpoint starts, if not at the first record.
  std::map<TopicPartition, std::int64_t> start_offsets;
  /// What its topics say of their retention. Only `delete_before` removes records.
  std::optional<Duration> retention;
  /// How long `compact` keeps a tombstone.
  Duration tombstone_life = std::chrono::days(1);
  /// Some brokers give their topics none.
  bool has_topic_ids = true;
  /// As for a replay: readers end where their partitions do.
  bool bounded = false;
  /// Unless it is zero, a topic that is missing is created with this many partitions when it is written to.
  std::int32_t partitions_on_demand = 0;

  explicit MemoryLog(const Clock& clock);
  ~MemoryLog() override;

  /// Creates a topic, in place of any of that name.
  void create(const std::string& topic, std::int32_t partitions);
  [[nodiscard]] bool has(const std::string& topic) const { return topics_.contains(topic); }
  [[nodiscard]] std::vector<std::string> topics() const;
  void add_partitions(const std::string& topic, std::int32_t partitions);
  /// Appends to the partition that the record names. Without a transaction, the record is committed at once.
  void append(const std::string& topic, Stored record, const std::shared_ptr<Transaction>& transaction = nullptr);
  /// Creates those of a plan's topics that are missing. The plan's own choice comes before `partitions`.
  void provision(const Plan& plan, std::int32_t partitions);

  /// The committed records, partition after partition.
  [[nodiscard]] std::vector<Stored> records(const std::string& topic) const;
  [[nodiscard]] ReadWhole whole() const;
  [[nodiscard]] std::map<TopicPartition, std::int64_t>& group_offsets() { return group_offsets_; }
  /// The same offsets, with what was committed beside them.
  [[nodiscard]] std::vector<InputOffset> group_offsets_with_metadata() const;

  InputTopic& input(const std::string& name) override;
  OutputTopic& output(const std::string& name) override;

  /// A copy of the record, with its partition chosen.
  [[nodiscard]] Stored prepare(const std::string& topic, const OutRecord& record) const;

  /// Aborts the open transaction of this transactional id, if any, and begins another.
  std::shared_ptr<Transaction> begin(const std::string& id);
  /// Does nothing to one that has ended.
  void end(Transaction& transaction, bool commit);
  /// The latest of each transactional id.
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

  /// Forgets the records from an offset on, as a broker does that loses its data. Their offsets are given out again.
  void lose_from(const TopicPartition& place, std::int64_t offset);

  /// Leaves the last committed record of each key, unless that is a tombstone that has had its `tombstone_life`.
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
    /// Where each open transaction starts.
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
