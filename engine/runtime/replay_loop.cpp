#include <algorithm>
#include <functional>
#include <utility>

#include <millrace/engine/io/task_count.hpp>
#include <millrace/engine/runtime/open_end.hpp>
#include <millrace/engine/runtime/worker_loop.hpp>

namespace millrace::detail {
namespace {

class ReplayLoop final : public WorkerLoop {
 public:
  explicit ReplayLoop(const Environment& environment) : WorkerLoop(environment, nullptr) {
    environment.plan.check_sources(false);
    // A replay has no commit to go back to, so it needs savepoints from the start.
    task_manager_.use_savepoints(sets_records_aside());
  }

  Worker::Status step() override {
    if (!std::exchange(assigned_, true)) {
      task_manager_.add(all_tasks(environment_.plan, environment_.topics, false));
      return Worker::Status::busy;
    }
    // All tasks start before any of them reads.
    if (commit_if_due() || (task_manager_.recovering() && task_manager_.recover())) return Worker::Status::busy;
    if (!process()) return finish();
    open_end_.note_work();
    return Worker::Status::busy;
  }

  bool commit_now() override {
    commit();
    return true;
  }

  void publish_state() override { flush_tasks(true); }

  void count_open_windows() override {
    if (environment_.settings.input_as_of) open_end_.count_what_is_left([&] { commit_if_due(); });
  }

  [[nodiscard]] Time next_commit() const override {
    if (!task_manager_.any_task(&Task::uncommitted)) return last_commit_ + std::chrono::hours(1);
    const Duration least =
        task_manager_.scheduler().behind() ? environment_.settings.catch_up_interval : Duration::zero();
    return last_commit_ + std::min(std::max(usual_commit_interval(), least), environment_.settings.longest_transaction);
  }

 private:
  bool process() {
    if (task_manager_.scheduler().finish_started_work()) return true;
    // The repartitions are in memory, so the sources must wait while any task takes no input.
    return !task_manager_.any_task(&Task::saturated) && read_source();
  }

  Worker::Status finish() {
    if (!task_manager_.any_task(std::not_fn(&Task::finished))) return Worker::Status::finished;
    if (!environment_.settings.input_as_of || task_manager_.recovering()) return Worker::Status::idle;
    return open_end_.step();
  }

  // State goes to disk only if the cache is full.
  void commit() override {
    const Time began = now();
    const bool is_full = budget_.exceeded();
    flush_tasks(is_full);
    if (is_full) shrink_cache();
    note_commit(began);
  }

  void flush_tasks(bool to_disk) {
    for (auto& [id, assignment] : task_manager_.assignments()) {
      if (!assignment.task) continue;
      assignment.task->flush();
      if (!to_disk) continue;
      Changes changes;
      assignment.task->state().collect(changes);
      if (changes.bytes() > 0) assignment.replica.backend().write(changes);
      assignment.publish_state();
    }
    task_manager_.senders().flush();
  }

  OpenEnd open_end_{environment_, task_manager_.assignments(), task_manager_.senders(), counters_};
};

}  // namespace

std::unique_ptr<WorkerLoop> make_replay_loop(const Environment& environment) {
  return std::make_unique<ReplayLoop>(environment);
}

}  // namespace millrace::detail
