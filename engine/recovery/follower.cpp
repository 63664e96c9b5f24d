#include <millrace/engine/recovery/follower.hpp>

namespace millrace::detail {

Follower::Follower(const Replica::Dependencies& dependencies, const Subtopology& subtopology, std::int32_t partition,
                   const std::string& directory, CacheBudget& budget)
    : replica_(dependencies, subtopology, partition, Changelog::Reading::to_end, directory), budget_(budget) {}

bool Follower::step() {
  if (!state_) {
    if (!replica_.restored()) return replica_.step();
    state_.emplace(replica_.backend(), budget_);
    replica_.changelog().follow([this](const Changes& changes) { state_->apply(changes); });
    return true;
  }
  const bool moved = replica_.step();
  const Changelog& changelog = replica_.changelog();
  if (!changelog.restored() || changelog.may_lack_deletes()) {
    restart();
    return true;
  }
  // Reaching the end that the restore knew is not enough. Compaction may have removed a row's earlier value in favour
  // of a value beyond that end.
  const bool is_whole = !changelog.is_behind() && !changelog.ends_within_commit();
  if (is_whole) state_->warm_up();
  return std::exchange(is_whole_, is_whole) != is_whole || moved;
}

void Follower::restart() {
  is_whole_ = false;
  state_.reset();
  replica_.restart();
}

void Follower::shrink(double share) {
  if (state_) state_->shrink(share);
}

}  // namespace millrace::detail
