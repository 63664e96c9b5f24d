#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/graph/packed_record.hpp>
#include <millrace/engine/operators/timers/timers.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {

/// One input of an operator that may hold records back.
struct InputSpec {
  enum class Kind {
    records,
    /// A table's rows: none acts before the one of its key that came last.
    rows,
    /// Records that are to become rows: the same, among those from one partition.
    future_rows,
    /// Records that keep the order in which they came, whatever their times. They all act before all time.
    arrivals,
  };

  const ObjectType* values = nullptr;
  Kind kind = Kind::records;
};

/// Stored records, which come out by the time at which they act, then by origin.
class HeldRecords final : public RecordQueue {
 public:
  using Release = std::function<void(const Record&, int input)>;

  HeldRecords(const TaskContext& context, const std::string& name, const ObjectType& keys,
              const std::vector<InputSpec>& inputs);

  void hold(const Record& record, int input);
  void requeue(const std::string& keyed, int input, Time watermark) override;

  /// The lesser of `limit` and the time at which the first acts.
  [[nodiscard]] Time first_before(Time limit) { return queue_.first_before(limit); }
  [[nodiscard]] Time due_at() const { return queue_.due_at(); }
  /// After a release it may be false though nothing is held, until `first_before` has looked.
  [[nodiscard]] bool empty() const { return queue_.bound() == time_after_all; }

  /// Hands over the one that `first_before` has just found. A row's `w` is then the time at which it acts, and one
  /// that has had to wait for another has an origin just after that one's, so that no later queue swaps them.
  void release(const Release& release);

  /// Call before a commit can fall.
  void close_cursor() { queue_.close_cursor(); }

 private:
  void take_origin_of(std::string_view queue_key, Origin& origin);
  std::string_view last_row_key(std::string_view key, const Origin& origin, int input);

  const TaskContext& context_;
  std::string name_;
  const ObjectType& keys_;
  std::vector<InputSpec> inputs_;
  TimeQueue queue_;
  Store& last_rows_;
  std::deque<Unpacked> unpacked_;
  Scratch key_object_;
  std::string key_;
  std::string queue_key_;
  std::string released_;
  std::string last_row_key_;
  std::string bytes_;
  OwnedOrigin origin_;
};

}  // namespace millrace::detail
