#include <millrace/engine/progress/followed_time.hpp>

#include <algorithm>

namespace millrace::detail {
namespace {

// Some time passes between seeing that a partition is quiet and moving its watermark, so samples are kept this much
// longer.
constexpr Duration oldest_sighting = std::chrono::seconds(10);
// About this many samples are kept for one `idle_timeout`, however long it is.
constexpr int samples_in_timeout = 100;

}  // namespace

bool leads(const PlannedInput& leader, const PlannedInput& follower) {
  constexpr SourceNode::Kind stream = SourceNode::Kind::stream;
  return leader.source && leader.time_based && leader.family == follower.family && !leader.source->processing_time &&
         (leader.source->kind == stream || follower.source->kind != stream);
}

void FollowedTime::update(Time now, const LeadingTimes& leading) {
  const Time highest = leading.highest;
  slowest_active_ = leading.slowest_active;
  // A clock that was set back leaves samples that seem to be from the future.
  while (!samples_.empty() && samples_.back().taken_at > now) samples_.pop_back();
  const std::size_t size = samples_.size();
  if (size > 0 && highest <= samples_.back().highest) return;
  if (size > 1 && now - samples_[size - 2].taken_at < idle_timeout_ / samples_in_timeout) samples_.pop_back();
  samples_.push_back({now, highest});
  while (samples_.size() > 1 && now - samples_[1].taken_at > idle_timeout_ + oldest_sighting) samples_.pop_front();
}

Time FollowedTime::as_of(Time seen_at) const {
  const auto later = std::ranges::upper_bound(samples_, seen_at - idle_timeout_, {}, &Sample::taken_at);
  return later == samples_.begin() ? time_before_all : std::min(std::prev(later)->highest, slowest_active_);
}

}  // namespace millrace::detail
