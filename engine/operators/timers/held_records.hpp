#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/graph/packed_record.hpp>
#include <millrace/engine/operators/timers/block_queue.hpp>
#include <millrace/engine/operators/timers/timers.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {

/// Describes one input of an operator that may hold records back: the type of its values, and how they are ordered.
struct InputSpec {
  enum class Kind {
    /// A stream's records, in the order of their effective times.
    records,
    /// Like `records`, but those that have the same key and time, which are peers, are released one after the other.
    peers,
    /// A table's rows. A row never overtakes the previous row of its key, even if its effective time is earlier.
    rows,
    /// Records that will become a table's rows. A record never overtakes the previous one of its key and source
    /// partition.
    future_rows,
    /// Records that keep their order of arrival, whatever their times. They are all queued at `time_before_all`.
    arrivals,
  };

  [[nodiscard]] bool is_stream() const { return kind == Kind::records || kind == Kind::peers; }

  const ObjectType* values = nullptr;
  Kind kind = Kind::records;
};

/// A stored queue of records. They are released in the order of their effective times, and then of their origins.
class HeldRecords final : public RecordQueue {
 public:
  using Release = std::function<void(const Record&, int input)>;

  HeldRecords(const TaskContext& context, const std::string& name, const ObjectType& keys,
              const std::vector<InputSpec>& inputs);

  void hold(const Record& record, int input);
  void requeue(const std::string& keyed, int input, Time watermark) override;

  /// Returns the effective time of the first record, or `limit` if that is lower.
  [[nodiscard]] Time first_before(Time limit) { return first_ = blocks_.first_before(queue_.first_before(limit)); }
  [[nodiscard]] Time due_at() const { return std::min(queue_.bound(), blocks_.bound()); }
  /// After the last record is released, this may still return false until `first_before` is called again.
  [[nodiscard]] bool empty() const { return due_at() == time_after_all; }

  /// Removes the record that `first_before` has just found, and passes it to `release`. The watermark of a row is
  /// raised to the time in its queue key. A row that had to wait for the previous row of its key gets an origin just
  /// after that of the previous row, so that no later queue swaps the two.
  void release(const Release& release);

  /// Call this while a record of an input of `peers` is being released for the first time. If any of its peers is
  /// queued, it queues the record again and returns true. No peer's second release comes before another's first.
  bool hold_behind_peers();
  [[nodiscard]] bool is_second_release() const { return is_second_release_; }

  /// Returns the key of a record that is likely to be released next, or else an empty string. Use it to prefetch.
  [[nodiscard]] std::string_view next_key() const {
    const std::string_view keyed = blocks_.first_value_in_memory();
    return keyed.empty() ? keyed : wire::Reader(keyed).bytes();
  }

  /// Call this before any point at which the task may commit.
  void close_cursor() {
    queue_.close_cursor();
    blocks_.close_cursor();
  }

  /// Call this from `Operator::flush`.
  void flush();

 private:
  void pass_on(int input, const Release& release);
  void take_from_blocks(BlockQueue::Item item, const Release& release);
  void take_from_entries(const Release& release);
  [[nodiscard]] std::string_view unpack(int input);
  void take_origin_of(std::string_view queue_key, Origin& origin);
  std::string_view last_row_key(std::string_view key, const Origin& origin, int input);

  const TaskContext& context_;
  std::string name_;
  const ObjectType& keys_;
  std::vector<InputSpec> inputs_;
  /// A stream's records are in `blocks_`. Rows are in `queue_`, because each must find the row before it.
  TimeQueue queue_;
  BlockQueue blocks_;
  /// What `first_before` last returned.
  Time first_;
  Store& sequence_;
  std::int64_t next_sequence_;
  std::int64_t saved_sequence_;
  Store& last_rows_;
  std::deque<Unpacked> unpacked_;
  Scratch key_object_;
  std::string key_;
  std::string queue_key_;
  std::string released_;
  /// For a peer that is being released: the size of the time and the key at the start of `released_`.
  std::size_t peers_prefix_size_ = 0;
  bool is_second_release_ = false;
  std::string last_row_key_;
  std::string bytes_;
  OwnedOrigin origin_;
};

}  // namespace millrace::detail
