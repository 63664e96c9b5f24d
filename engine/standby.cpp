#include <millrace/engine/standby.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/core/log.hpp>

namespace millrace::detail {
namespace {

constexpr Duration standby_retry_pause{5000};

}  // namespace

Standby::Standby(const Plan& plan, std::span<const TaskId> tasks, const Replica::World& world) : world_(world) {
  for (const TaskId id : tasks) followed_.emplace_back(plan.subtopologies()[id.subtopology], id.partition);
}

bool Standby::step() {
  bool moved = false;
  for (Followed& followed : followed_) moved |= step(followed);
  return moved;
}

bool Standby::step(Followed& followed) {
  std::optional<Replica>& replica = followed.replica;
  if (!replica) replica.emplace(world_, followed.subtopology, followed.partition, Changelog::Reading::following);
  if (replica->contested()) {
    replica.reset();
    return false;
  }
  if (!elapsed(followed.failed_at, world_.clock.now(), standby_retry_pause)) return false;
  try {
    if (std::exchange(followed.failed_at, time_before_all) != time_before_all) replica->look_again();
    return replica->step();
  } catch (const Error& error) {
    log::warning(fmt::format("the standby will try task {} again: {}", replica->name(), error.what()));
    followed.failed_at = world_.clock.now();
    return false;
  }
}

bool Standby::caught_up() const {
  return std::ranges::all_of(followed_, [](const Followed& each) { return each.replica && each.replica->restored(); });
}

}  // namespace millrace::detail
