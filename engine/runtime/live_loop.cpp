#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include <fmt/format.h>

#include <millrace/core/log.hpp>
#include <millrace/engine/dead_letter/savepoint.hpp>
#include <millrace/engine/io/transaction.hpp>
#include <millrace/engine/runtime/worker_loop.hpp>

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;

// Even idle tasks commit this often. Otherwise their group offsets would expire, and their local state would count as
// stale.
constexpr Duration refresh_interval = 1h;
// A task's first commit on this worker comes soon, because it tells queries the task's watermark, and tells other
// workers who owns the task.
constexpr Duration first_commit_delay = 100ms;
constexpr Duration noticeable_wait = 5s;
// A worker stops once more than this many transactions in a row have failed, over at least this long.
constexpr int most_losses_in_a_row = 10;
constexpr Duration longest_losing_streak = 1min;

class LiveLoop final : public WorkerLoop {
 public:
  explicit LiveLoop(const Environment& environment)
      : WorkerLoop(environment, &environment.transaction->changelogs()), transaction_(*environment.transaction) {
    environment.plan.check_sources(true);
    // Savepoints nearly double the cost of a light job, so they wait for the first throw, which takes the worker back
    // to its last commit. But going back would repeat calls to other systems, so a plan with those always has them.
    if (environment.plan.makes_calls()) {
      task_manager_.use_savepoints(sets_records_aside());
    } else {
      savepoint_timer_.emplace();
    }
  }

  Worker::Status step() override {
    Worker::Status status = Worker::Status::busy;
    rolling_back_on_faults([&] { status = advance(); });
    return status;
  }

  bool commit_now() override {
    return rolling_back_on_faults([&] { commit(); });
  }

  bool wind_down() override {
    bool waits = false;
    rolling_back_on_faults([&] {
      if (!transaction_.ready()) return;
      for (auto& [id, assignment] : task_manager_.assignments()) {
        if (!assignment.task || !assignment.task->wind_down()) continue;
        waits = true;
        if (assignment.task->firing()) assignment.task->fire();
      }
      if (waits) commit();
    });
    return waits;
  }

  [[nodiscard]] Time next_commit() const override {
    if (!task_manager_.any_task(&Task::uncommitted) && !frames_wait_) return last_refresh_ + refresh_interval;
    // After a recovery someone is waiting, so commits grow rare only by degrees.
    const Duration rare = task_manager_.scheduler().behind()
                              ? std::min(environment_.settings.catch_up_interval, last_commit_ - recovery_ended_)
                              : 0ms;
    // Over a slow link, tasks that are opening would otherwise get only moments between commits.
    const Duration for_recovery = task_manager_.recovering() ? commit_took_ : 0ms;
    const bool awaited = !environment_.listeners.empty() && task_manager_.any_task(std::not_fn(&Task::has_committed));
    const Duration longest =
        awaited ? std::max(first_commit_delay, for_recovery) : environment_.settings.longest_transaction;
    return last_commit_ + std::min(std::max({usual_commit_interval(), for_recovery, rare}), longest);
  }

  [[nodiscard]] bool evicted() const override { return evicted_; }
  [[nodiscard]] const Counters& lasting_counters() const override { return committed_counters_; }

 private:
  // Returns false if the work has met a fault from which the worker recovers by going back to its last commit.
  template <class Work>
  bool rolling_back_on_faults(const Work& work) {
    try {
      work();
      return true;
    } catch (const GroupRebalanced& rebalanced) {
      count_loss(rebalanced, log::Level::info);
    } catch (const TransactionLost& lost) {
      count_loss(lost);
    } catch (const CorruptState& damage) {
      count_loss(damage);
    } catch (const OffsetsLost& lost) {
      // The task may have a new owner, which has read on and purged the topic. If so, a restore will show it.
      if (!missed_offsets_.insert(lost.what()).second) throw;
      log::debug(lost.what());
    }
    roll_back();
    return false;
  }

  Worker::Status advance() {
    if (follow_group()) return Worker::Status::busy;
    if (!transaction_.ready()) return Worker::Status::idle;
    update_progress();
    if (commit_if_due()) return Worker::Status::busy;
    const bool followed = task_manager_.global_stores().step();
    // The running tasks get as much time as those that are being restored.
    const bool recovery_first = elapsed(recovery_ended_, now(), recovery_took_ + 1ms);
    if (recovery_first ? recover() || process() : process() || recover()) return Worker::Status::busy;
    if (followed) return Worker::Status::busy;
    task_manager_.scheduler().report_stalls();
    return Worker::Status::idle;
  }

  void update_progress() {
    if (!task_manager_.progress().in_use()) return;
    if (!elapsed(progress_updated_at_, now(), environment_.settings.progress_interval)) return;
    progress_updated_at_ = now();
    task_manager_.update_progress();
    frames_wait_ = task_manager_.senders().hold_output();
  }

  // Returns whether the group has changed this worker's tasks.
  bool follow_group() {
    Group& group = transaction_.group();
    const Group::Change* change = group.pending();
    if (change == nullptr) {
      if (!assigned_) report_wait();
      return false;
    }
    evicted_ = change->kind == Group::Change::Kind::lost;
    if (!change->tasks.empty()) environment_.notify(&TaskListener::on_rebalance);
    if (change->kind == Group::Change::Kind::gained) {
      assigned_ |= change->completes_assignment;
      task_manager_.add(change->tasks);
    } else if (change->kind == Group::Change::Kind::revoked) {
      commit();
      task_manager_.remove(change->tasks, "is handed over");
      // Those tasks may have held back the watermark that frames carry for the remaining ones.
      frames_wait_ = task_manager_.senders().hold_output();
    } else {
      task_manager_.remove(change->tasks, "is lost, as the group has given this worker up");
      roll_back();
    }
    group.accept();
    return true;
  }

  void report_wait() {
    if (!joined_at_) joined_at_ = now();
    if (!elapsed(*joined_at_, now(), noticeable_wait) || std::exchange(wait_reported_, true)) return;
    log::info(
        "waiting for the group to share out its tasks. It first waits for workers that are away: up to 10 s, or a "
        "minute for one with an --instance-id");
  }

  bool recover() {
    if (!task_manager_.recovering()) return false;
    const Time began = now();
    const bool moved = task_manager_.recover();
    recovery_ended_ = now();
    recovery_took_ = std::max(0ms, recovery_ended_ - began);
    // A task that has only just started has yet to reach the record that threw.
    if (savepoint_timer_) savepoint_timer_->extend(recovery_ended_);
    return moved;
  }

  bool process() {
    try {
      if (task_manager_.scheduler().finish_started_work()) return true;
      if (halt_) commit();
      return read_source();
    } catch (const SystemFault&) {
      throw;
    } catch (const Error& error) {
      if (!sets_records_aside() || task_manager_.uses_savepoints()) throw;
      log::info(fmt::format("going back to the last commit, to set this aside: {}", error.what()));
    }
    task_manager_.use_savepoints(true);
    savepoint_timer_->start(now());
    roll_back();
    return true;
  }

  void drop_idle_savepoints() {
    if (!savepoint_timer_ || !task_manager_.uses_savepoints() || task_manager_.recovering()) return;
    // A record that cannot be decoded becomes a dead letter without a savepoint.
    if (!savepoint_timer_->has_run_out(now(), counters_.dead_letters - counters_.bad)) return;
    task_manager_.use_savepoints(false);
    log::info("no record has thrown for a while, so the worker no longer keeps undo logs");
  }

  void commit() override {
    // Nothing has been written since the transaction was last ready, so there is nothing to lose.
    if (!transaction_.ready()) return;
    const Time began = now();
    const bool refresh = elapsed(last_refresh_, began, refresh_interval);
    if (task_manager_.commit(refresh)) {
      losses_ = 0;
      drop_idle_savepoints();
      environment_.notify(&TaskListener::on_commit, now() - began);
    }
    shrink_cache();
    committed_counters_ = counters_;
    frames_wait_ = false;
    note_commit(began);
    if (refresh) last_refresh_ = last_commit_;
  }

  void count_loss(const Error& cause, log::Level level = log::Level::warning) {
    if (losses_++ == 0) first_loss_ = now();
    if (losses_ > most_losses_in_a_row && elapsed(first_loss_, now(), longest_losing_streak)) {
      throw SystemFault(
          fmt::format("{} transactions in a row have failed, the last because {}", losses_, cause.what()));
    }
    if (log::worth_repeating(losses_))
      log::write(level, fmt::format("going back to the last commit: {}", cause.what()));
  }

  void roll_back() {
    environment_.notify(&TaskListener::on_rollback);
    transaction_.abort();
    task_manager_.roll_back();
    halt_.reset();
    frames_wait_ = false;
    counters_ = committed_counters_;
  }

  Transaction& transaction_;
  Counters committed_counters_;
  /// Empty if savepoints are never switched while the worker runs.
  std::optional<SavepointTimer> savepoint_timer_;
  /// The group has evicted this worker, and has not yet taken it back.
  bool evicted_ = false;
  std::optional<Time> joined_at_;
  bool wait_reported_ = false;
  Time last_refresh_ = last_commit_;
  Time progress_updated_at_ = time_before_all;
  /// A watermark is to be sent, though no task may have anything to commit.
  bool frames_wait_ = false;
  Time recovery_ended_;
  Duration recovery_took_{};
  /// How many transactions in a row have failed, and since when.
  int losses_ = 0;
  Time first_loss_;
  /// The messages about offsets that have been missed once. The same one a second time stops the worker.
  std::set<std::string> missed_offsets_;
};

}  // namespace

std::unique_ptr<WorkerLoop> make_live_loop(const Environment& environment) {
  return std::make_unique<LiveLoop>(environment);
}

}  // namespace millrace::detail
