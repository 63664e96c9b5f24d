#pragma once

#include <map>
#include <string>

#include <millrace/engine/graph/packed_record.hpp>
#include <millrace/engine/operators/timers/timers.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {

/// The stored records of an effect or a lookup. Each record has a number, counting from 1, and is in one of three
/// states: it waits behind an earlier record with the same key (in that key's "key queue"), it is due at some time, or
/// it is being called.
class CallQueue {
 public:
  using Number = std::int64_t;
  static constexpr char progress_part = 'p';
  static constexpr char fired_part = 'E';
  static constexpr std::string_view watermark_key = "watermark";

  CallQueue(TaskState& state, const std::string& name);

  /// With `in_key_order`, the record is not due until the earlier records with its key have left their key queue.
  void add(const std::string& keyed, Time effective_time, bool in_key_order, Time now);
  /// Adds a record whose call has already succeeded, and which only has to be passed on.
  void add_called(const std::string& keyed, Time effective_time, Time now);
  [[nodiscard]] bool needs_call(Number number) { return !is_called(record(number).marks); }
  [[nodiscard]] static bool is_called(const std::array<std::int64_t, 2>& marks);
  [[nodiscard]] Number last_added();
  /// The number of records whose first call has not yet ended.
  [[nodiscard]] std::int64_t untried();

  /// Returns the earliest time at which a record is due, or `limit` if that is earlier. `first_due` returns the record.
  [[nodiscard]] Time first_due_before(Time limit) { return due_.first_before(limit); }
  [[nodiscard]] Number first_due();
  void begin_first_due();

  /// The records that are being called, each with the number of its attempt.
  [[nodiscard]] const std::map<Number, std::int32_t>& calling() const { return calling_; }
  [[nodiscard]] const std::string& keyed(Number number) { return record(number).as<std::string>(); }

  /// Each of these two ends the record's current call.
  void retry(Number number, Time due, bool keep_key_order, Time now);
  void remove(Number number, Time effective_time, Time now);

  /// Remembers that a record has had its effect, until the output watermark passes its effective time.
  void note_fired(const Origin& origin, Time effective_time);
  /// Returns the origin in a key of `fired_part`.
  [[nodiscard]] static OwnedOrigin read_fired(std::string_view key);

  /// Stores the input watermark, and returns the output watermark, which the stored records hold back.
  Time pass(Time watermark, std::size_t& effort);

  /// Call this before control returns to the task, which may then commit.
  void close_cursor();
  /// `pass` has nothing to erase until the watermark reaches this time.
  [[nodiscard]] Time due_at() const { return fired_.due_at(); }

 private:
  Entry& record(Number number);
  void end_call(Number number);
  void leave_key_queue(Number number, Time now);

  Store& records_;
  Store& key_queues_;
  Store& calls_;
  Store& progress_;
  TimeQueue due_;
  TimeQueue effective_times_;
  Timers fired_;
  std::map<Number, std::int32_t> calling_;
};

}  // namespace millrace::detail
