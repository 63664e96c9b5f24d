#pragma once

#include <map>
#include <string>

#include <millrace/engine/graph/packed_record.hpp>
#include <millrace/engine/operators/timers/time_queue.hpp>
#include <millrace/engine/operators/timers/timers.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {

/// The stored records of an effect or a lookup, each under a number that counts up from 1. A record is behind another
/// of its key, or due at some time, or being called.
class CallQueue {
 public:
  using Number = std::int64_t;
  static constexpr char progress_part = 'p';
  static constexpr char fired_part = 'E';
  static constexpr std::string_view watermark_key = "watermark";

  CallQueue(TaskState& state, const std::string& name);

  /// With `in_lane`, it is not due until those before it with its key have left their lane.
  void add(const std::string& keyed, Time effective_time, bool in_key_order, Time now);
  /// For one that only has to be passed on, as its call has succeeded before.
  void add_called(const std::string& keyed, Time effective_time, Time now);
  [[nodiscard]] bool needs_call(Number number) { return !is_called(record(number).marks); }
  [[nodiscard]] static bool is_called(const std::array<std::int64_t, 2>& marks);
  [[nodiscard]] Number last_added();
  /// How many have not yet had a call end.
  [[nodiscard]] std::int64_t untried();

  /// The lesser of `limit` and the earliest time at which one is due, and that one.
  [[nodiscard]] Time first_due_before(Time limit) { return due_.first_before(limit); }
  [[nodiscard]] Number first_due();
  void begin_first_due();

  /// Those that are being called, each with the number of its attempt.
  [[nodiscard]] const std::map<Number, std::int32_t>& calling() const { return calling_; }
  [[nodiscard]] const std::string& keyed(Number number) { return record(number).as<std::string>(); }

  /// Each ends a call.
  void retry(Number number, Time due, bool keep_key_order, Time now);
  void remove(Number number, Time effective_time, Time now);

  /// Remembers that a record has had its effect, until the watermark that is passed on says so.
  void note_fired(const Origin& origin, Time effective_time);
  /// From a key of `fired_part`.
  [[nodiscard]] static OwnedOrigin read_fired(std::string_view key);

  /// Notes the watermark of the input, and returns the one to pass on.
  Time pass(Time watermark, std::size_t& effort);

  /// Call before a commit can fall.
  void rest();
  /// No lower watermark lets `pass` free anything.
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
