#include <millrace/engine/runtime/worker_loop.hpp>

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <millrace/core/log.hpp>

namespace millrace::detail {

WorkerLoop::WorkerLoop(const Environment& environment, Changelogs* changelogs)
    : environment_(environment),
      budget_{.limit = environment.settings.cache_bytes},
      task_manager_(environment, changelogs, budget_, counters_),
      last_commit_(now()) {}

bool WorkerLoop::read_source() {
  if (halt_) throw RecordFailed(*halt_);
  try {
    return task_manager_.scheduler().read_source();
  } catch (const SourceHalted& halted) {
    halt_ = halted;
    return true;
  }
}

bool WorkerLoop::commit_if_due() {
  if (std::exchange(just_committed_, false)) return false;
  const Time time = now();
  if (!budget_.exceeded() && time < next_commit() && time >= last_commit_) return false;
  commit();
  return just_committed_ = true;
}

void WorkerLoop::shrink_cache() {
  if (budget_.is_nearly_full()) {
    const double share =
        static_cast<double>(budget_.room_for_stores()) / 2 / static_cast<double>(budget_.used_by_stores());
    for (auto& [id, assignment] : task_manager_.assignments()) {
      if (assignment.task) assignment.task->state().shrink(share);
    }
    task_manager_.global_stores().shrink(share);
  }
  budget_.allow_for_remainder();
  const bool is_far_over = budget_.used > budget_.limit + budget_.large_entry_bytes();
  if (!is_far_over || std::exchange(has_reported_overrun_, true)) return;
  log::warning(fmt::format(
      "the values in use take {} MiB, and the cache has room for {} MiB, so the process may exceed --memory. Raise "
      "--memory, or keep large collections in count_distinct, collect, a list store or a map store",
      budget_.used >> 20, budget_.limit >> 20));
}

void WorkerLoop::note_commit(Time began) {
  last_commit_ = now();
  commit_took_ = std::max(Duration::zero(), last_commit_ - began);
}

// The setting runs from the start of one commit to the start of the next, but at least half of it is left for work.
Duration WorkerLoop::usual_commit_interval() const {
  const Duration interval = environment_.settings.commit_interval;
  return interval - std::min(commit_took_, interval / 2);
}

}  // namespace millrace::detail
