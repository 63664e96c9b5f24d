#include <millrace/engine/runtime/global_stores.hpp>

#include <algorithm>

namespace millrace::detail {

GlobalStores::GlobalStores(const Environment& environment, Changelogs* changelogs, CacheBudget& budget,
                           Assignments& assignments)
    : environment_(environment), changelogs_(changelogs), budget_(budget), assignments_(assignments) {
  for (TaskId first; const Subtopology& subtopology : environment.plan.subtopologies()) {
    if (std::ranges::any_of(subtopology.stores, &StoreDescription::is_global)) shared_.try_emplace(first);
    ++first.subtopology;
  }
}

void GlobalStores::Shared::show(TaskState* state) {
  if (std::exchange(shown.state, state) != state) ++shown.version;
}

const GlobalState* GlobalStores::state_for(TaskId task) const {
  const auto found = shared_.find({task.subtopology, 0});
  return found != shared_.end() ? &found->second.shown : nullptr;
}

void GlobalStores::update() {
  for (auto& [first, shared] : shared_) {
    const auto lowest = assignments_.lower_bound(first);
    const bool has_tasks = lowest != assignments_.end() && lowest->first.subtopology == first.subtopology;
    if (!has_tasks || lowest->first == first) {
      shared.follower.reset();
      shared.show(has_tasks && lowest->second.task ? &lowest->second.task->state() : nullptr);
    } else if (!shared.follower) {
      shared.show(nullptr);
      const Subtopology& subtopology = environment_.plan.subtopologies()[first.subtopology];
      shared.follower.emplace(Replica::Dependencies{changelogs_, environment_.backends, environment_.clock},
                              subtopology, 0, task_name(subtopology, 0) + environment_.copy_suffix, budget_);
    }
  }
}

void GlobalStores::catch_up(TaskId task) {
  const auto found = shared_.find({task.subtopology, 0});
  if (found == shared_.end() || !found->second.follower) return;
  found->second.show(nullptr);
  found->second.follower->restart();
}

bool GlobalStores::step() {
  bool moved = false;
  for (auto& [first, shared] : shared_) {
    if (!shared.follower) continue;
    moved |= shared.follower->step();
    shared.show(shared.follower->state());
  }
  return moved;
}

bool GlobalStores::recovering() const {
  return std::ranges::any_of(
      shared_, [](const auto& each) { return each.second.follower && !each.second.follower->is_restored(); });
}

void GlobalStores::shrink(double share) {
  for (auto& [first, shared] : shared_) {
    if (shared.follower) shared.follower->shrink(share);
  }
}

}  // namespace millrace::detail
