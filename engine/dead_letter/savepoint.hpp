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

/// Lets a task set aside a record that makes user code throw, as though it had never come.
///
/// Accumulators change in place and outputs cannot be recalled, so work is done a stretch at a time under a savepoint.
/// Operators first put all that they hold into their stores, as for a commit; stores then keep what they overwrite, and
/// outputs wait. After a throw the stores are put back, the operators are made anew as after a crash, and the stretch
/// is done again up to the record.
class Savepoint {
 public:
  /// The task's part in that.
  class Operators {
   public:
    virtual ~Operators() = default;
    virtual void save() = 0;
    /// Replaces them with new ones, and calls `between` while there are none.
    virtual void rebuild(Callback<> between) = 0;
  };

  Savepoint(const TaskContext& context, Operators& operators) : context_(context), operators_(operators) {}

  [[nodiscard]] OutputTopic& output(OutputTopic& topic) { return output_buffer_.output(topic); }

  /// Calls `deliver` with 0 to `count - 1`, maybe more than once. Where that throws `RecordFailed`, nothing of the call
  /// is left, and `set_aside` gets the number and the error.
  void deliver(std::size_t count, Callback<std::size_t> deliver, Callback<std::size_t, const std::string&> set_aside);

  /// Runs `turn` until no record that it takes from a queue fails in it. Those that have go to dead letters.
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

  /// Calls `pass_on` for such a record, within `take_turn` if there is a guard. Its errors name the record.
  static void release(const TaskContext& context, const Queued& queued, Callback<> pass_on);

 private:
  /// After a throw that is no `SystemFault`, all is as it was.
  void attempt(Callback<> work);

  const TaskContext& context_;
  Operators& operators_;
  OutputBuffer output_buffer_;
  /// The errors of queued records, by store and key, until a turn has set them aside for good.
  std::map<std::string, std::string> failed_;
  std::vector<std::string> set_aside_;
};

/// Says how long a worker keeps its tasks guarded after a record has thrown.
///
/// Guards cost time for every record, but a throw without them costs a return to the last commit. So they stay until
/// no record has thrown for a minute, and for twice as long each time that they are needed again within the hour.
class SavepointTimer {
 public:
  /// A throw has found the tasks unguarded.
  void start(Time now) {
    const bool soon = ran_out_at_ != time_before_all && !elapsed(ran_out_at_, now, longest);
    span_ = soon ? std::min(2 * span_, longest) : shortest;
    extend(now);
  }

  /// Counts the time from now on.
  void extend(Time now) { quiet_since_ = now; }

  /// `throws` is how many the guards have caught so far.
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
