#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include <millrace/engine/io/clock.hpp>

namespace millrace::detail {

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
