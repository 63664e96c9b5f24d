#pragma once

#include <algorithm>
#include <deque>

#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail {

/// Whether the quiet partitions of `follower` go by the event time of `leader`, under `IdleFollows::partitions`. Both
/// are sources whose records meet. A table leads no stream, as its rows may go on while the stream's producers are
/// down.
[[nodiscard]] bool leads(const PlannedInput& leader, const PlannedInput& follower);

/// How far the partitions have got that lead a source.
struct LeadingTimes {
  Time highest = time_before_all;
  /// Of those that are not known to be quiet. One that nothing has been heard of holds its followers back.
  Time slowest_active = time_after_all;

  void add(Time event_time, bool is_quiet) {
    highest = std::max(highest, event_time);
    if (!is_quiet) slowest_active = std::min(slowest_active, event_time);
  }
};

/// The event time that one source's quiet partitions follow.
///
/// It is that of the slowest partition which still gets records, but no later than any partition had reached an
/// `idle_timeout` ago. Without that second bound, the first partition to get its backlog after an outage would make the
/// others' backlogs late.
class FollowedTime {
 public:
  explicit FollowedTime(Duration idle_timeout) : idle_timeout_(idle_timeout) {}

  void update(Time now, const LeadingTimes& leading);

  /// For a partition that was seen to be quiet at `seen_at`, by the wall clock.
  [[nodiscard]] Time as_of(Time seen_at) const;

 private:
  struct Sample {
    Time taken_at;
    Time highest;
  };

  Duration idle_timeout_;
  std::deque<Sample> samples_;
  Time slowest_active_ = time_before_all;
};

}  // namespace millrace::detail
