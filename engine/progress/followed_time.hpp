#pragma once

#include <algorithm>
#include <deque>

#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail {

/// Whether the quiet partitions of `follower` follow the event time of `leader`, under `IdleFollows::partitions`. The
/// two must be sources whose records meet. A stream never follows a table, because the table may still get rows while
/// the stream's producers are down.
[[nodiscard]] bool leads(const PlannedInput& leader, const PlannedInput& follower);

/// The event times reached by the partitions that a source follows.
struct LeadingTimes {
  Time highest = time_before_all;
  /// The lowest event time among the partitions that are not known to be quiet. A partition about which nothing is
  /// known holds its followers back.
  Time slowest_active = time_after_all;

  void add(Time event_time, bool is_quiet) {
    highest = std::max(highest, event_time);
    if (!is_quiet) slowest_active = std::min(slowest_active, event_time);
  }
};

/// The event time that the quiet partitions of one source follow.
///
/// It is the event time of the slowest partition that still gets records. But it is never later than the highest time
/// that any partition had reached one `idle_timeout` ago. Without that limit, the first partition to get its backlog
/// after an outage would make the other partitions' backlogs late.
class FollowedTime {
 public:
  explicit FollowedTime(Duration idle_timeout) : idle_timeout_(idle_timeout) {}

  void update(Time now, const LeadingTimes& leading);

  /// Returns the time to follow for a partition that was seen to be quiet at the wall-clock time `seen_at`.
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
