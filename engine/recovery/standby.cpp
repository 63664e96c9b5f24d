#include <millrace/engine/recovery/standby.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/core/log.hpp>

namespace millrace::detail {
namespace {

constexpr Duration standby_retry_pause{5000};
constexpr int most_standby_failures = 3;
// Each replica that is catching up fills a fetch queue of its own, so their number is limited.
constexpr int catching_up_at_once = 16;

}  // namespace

Standby::Standby(const Plan& plan, std::span<const TaskId> tasks, const Replica::Dependencies& dependencies)
    : dependencies_(dependencies) {
  for (const TaskId id : tasks) followed_.emplace_back(plan.subtopologies()[id.subtopology], id.partition);
}

bool Standby::step() {
  bool moved = false;
  int behind = 0;
  for (Followed& followed : followed_) {
    const bool catching_up = followed.replica && !followed.replica->contested() && !followed.replica->restored();
    if (!catching_up || ++behind <= catching_up_at_once) moved |= step(followed);
  }
  caught_up_ = caught_up_ || std::ranges::all_of(followed_, [](const Followed& each) {
                 return each.replica && each.replica->restored();
               });
  return moved;
}

bool Standby::step(Followed& followed) {
  std::optional<Replica>& replica = followed.replica;
  const bool is_new = !replica;
  if (is_new) replica.emplace(dependencies_, followed.subtopology, followed.partition, Changelog::Reading::following);
  if (replica->contested()) {
    replica.reset();
    return false;
  }
  if (is_new) return true;
  if (!elapsed(followed.failed_at, dependencies_.clock.now(), standby_retry_pause)) return false;
  try {
    if (std::exchange(followed.failed_at, time_before_all) != time_before_all) replica->restart();
    return replica->step();
  } catch (const Error& error) {
    if (!caught_up_ && ++followed.failures == most_standby_failures) {
      throw SystemFault(fmt::format("the standby has failed with task {} {} times in a row: {}", replica->name(),
                                    followed.failures, error.what()));
    }
    log::warning(fmt::format("the standby will try task {} again: {}", replica->name(), error.what()));
    followed.failed_at = dependencies_.clock.now();
    return false;
  }
}

}  // namespace millrace::detail
