#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/dead_letter/output_buffer.hpp>
#include <millrace/engine/dead_letter/writer.hpp>

namespace millrace::detail {

/// Lets a task undo everything that a record did before user code threw, so that the record can become a dead letter.
///
/// Accumulators change in place and written records cannot be recalled, so the work is done in stretches, each under a
/// savepoint. First the operators flush what they hold, as for a commit. During the stretch, stores keep the values
/// that they overwrite, and outputs are held back. After an exception the stores are rolled back, the operators are
/// rebuilt as after a crash, and the stretch is run again up to the record that failed.
class Savepoint {
 public:
  /// The task implements this for its operators.
  class Operators {
   public:
    virtual ~Operators() = default;
    /// Flushes the operators, and remembers their watermarks.
    virtual void save() = 0;
    /// Replaces the operators with new instances, and calls `between` while there are none.
    virtual void rebuild(Callback<> between) = 0;
  };

  Savepoint(const TaskContext& context, Operators& operators) : context_(context), operators_(operators) {}

  [[nodiscard]] OutputTopic& output(OutputTopic& topic) { return output_buffer_.output(topic); }

  /// Calls `deliver` with each number from 0 to `count - 1`, perhaps more than once. If a call throws `RecordFailed`,
  /// its effects are undone, and `set_aside` is called with the number and the error.
  void deliver(std::size_t count, Callback<std::size_t> deliver, Callback<std::size_t, const std::string&> set_aside);

  /// Runs `turn`. If a record from an operator's queue fails in it, the turn is undone and run again, and this time
  /// that record becomes a dead letter.
  void take_turn(std::size_t& effort, Callback<std::size_t&> turn);

  /// A record in an operator's queue.
  struct Queued {
    const std::string& store;
    std::string_view key;
    const Record& record;
    const Type& keys;
    const Type& values;
    int input = 0;
    std::int32_t attempts = 1;
  };

  /// Calls `pass_on` for a queued record, and adds the record's origin to any error. If the task uses savepoints, call
  /// it only within `take_turn`. A record that has already failed then becomes a dead letter instead.
  static void release(const TaskContext& context, const Queued& queued, Callback<> pass_on);

 private:
  /// Runs `work` under a savepoint. If it throws an `Error` other than a `SystemFault`, everything is rolled back
  /// before that is rethrown.
  void attempt(Callback<> work);

  const TaskContext& context_;
  Operators& operators_;
  OutputBuffer output_buffer_;
  /// The errors of queued records that have failed, by store and key. An error is kept until a turn that writes its
  /// dead letter has succeeded.
  std::map<std::string, std::string> failed_;
  std::vector<std::string> set_aside_;
};

/// Decides how long a worker keeps using savepoints after a record has thrown.
///
/// Savepoints cost time for every record, but an exception without them costs a rollback to the last commit. So they
/// stay on until no record has thrown for a minute. That time doubles whenever they are needed again within an hour.
class SavepointTimer {
 public:
  /// Call it when a record has thrown while savepoints were off.
  void start(Time now) {
    const bool soon = ran_out_at_ != time_before_all && !elapsed(ran_out_at_, now, longest);
    span_ = soon ? std::min(2 * span_, longest) : shortest;
    extend(now);
  }

  /// Restarts the wait from `now`.
  void extend(Time now) { quiet_since_ = now; }

  /// `throws` is the number of exceptions that savepoints have caught so far.
  [[nodiscard]] bool has_run_out(Time now, std::uint64_t throws) {
    if (std::exchange(throws_, throws) != throws) extend(now);
    if (!elapsed(quiet_since_, now, span_)) return false;
    ran_out_at_ = now;
    return true;
  }

 private:
  static constexpr Duration shortest = std::chrono::minutes(1);
  static constexpr Duration longest = std::chrono::hours(1);

  Duration span_ = shortest;
  Time quiet_since_;
  Time ran_out_at_ = time_before_all;
  std::uint64_t throws_ = 0;
};

}  // namespace millrace::detail
