#include <millrace/engine/runtime/worker.hpp>

#include <algorithm>
#include <new>
#include <set>

#include <fmt/format.h>

#include <millrace/core/log.hpp>
#include <millrace/engine/context/rethrow.hpp>
#include <millrace/engine/io/transaction.hpp>
#include <millrace/engine/metrics/observer.hpp>
#include <millrace/engine/metrics/reporting.hpp>
#include <millrace/engine/runtime/commit.hpp>
#include <millrace/engine/runtime/open_end.hpp>
#include <millrace/engine/runtime/task_manager.hpp>

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;

// Far behind, nobody is waiting for the next result, and fewer commits mean less work.
constexpr Duration catch_up_interval = 1s;
// Quiet tasks commit this often too, or their group offsets would expire and their disks pass for stale.
constexpr Duration refresh_interval = 1h;
// Queries learn a task's watermark, and other workers whose it is, from its first commit here.
constexpr Duration first_commit_delay = 100ms;
constexpr Duration noticeable_wait = 5s;
// A worker gives up after so many transactions in a row have failed, over so long.
constexpr int most_losses_in_a_row = 10;
constexpr Duration longest_losing_streak = 1min;

}  // namespace

class Worker::Loop {
 public:
  explicit Loop(const Environment& environment)
      : environment_(environment),
        budget_{.limit = environment.settings.cache_bytes},
        task_manager_(environment, budget_, counters_),
        last_commit_(now()),
        last_refresh_(last_commit_) {}

  Status step() {
    Status status = Status::busy;
    recovering_from_faults([&] { status = advance(); });
    return status;
  }

  bool commit_now() {
    return recovering_from_faults([&] { commit(); });
  }

  bool wind_down() {
    bool waits = false;
    recovering_from_faults([&] {
      if (!environment_.transaction->ready()) return;
      for (auto& [id, assignment] : task_manager_.assignments()) {
        if (!assignment.task || !assignment.task->wind_down()) continue;
        waits = true;
        if (assignment.task->firing()) assignment.task->fire();
      }
      if (waits) commit();
    });
    return waits;
  }

  [[nodiscard]] Time next_commit() const {
    if (!task_manager_.any_task(&Task::uncommitted) && !frames_wait_) return last_refresh_ + refresh_interval;
    const EngineSettings& settings = environment_.settings;
    // After a recovery someone is waiting, so commits grow rare only by degrees.
    const Duration rare = std::min(catch_up_interval, environment_.live() ? last_commit_ - recovery_ended_ : never);
    // The interval runs from the start of one commit to the start of the next, but at least half of it is for work.
    const Duration usual = settings.commit_interval - std::min(commit_took_, settings.commit_interval / 2);
    // Over a slow link, tasks that are opening would otherwise get only moments between commits.
    const Duration for_recovery = task_manager_.recovering() ? commit_took_ : 0ms;
    const Duration interval = std::max({usual, for_recovery, task_manager_.scheduler().behind() ? rare : 0ms});
    const bool awaited = environment_.live() && environment_.snapshots != nullptr &&
                         task_manager_.any_task(std::not_fn(&Task::has_committed));
    const Duration longest = awaited ? std::max(first_commit_delay, for_recovery) : settings.longest_transaction;
    return last_commit_ + std::min(interval, longest);
  }

  [[nodiscard]] bool running() const { return assigned_ && !task_manager_.recovering(); }
  [[nodiscard]] Report report() {
    const Counters& counters = environment_.live() ? committed_counters_ : counters_;
    Report report{};
    if (environment_.observer != nullptr)
      report = make_report(environment_, task_manager_.assignments(), counters, budget_);
    report.running = running() && !evicted_;
    return report;
  }

  void show() { settle(task_manager_, true); }

  void count_open_windows() {
    if (environment_.settings.input_as_of) open_end_.count_what_is_left([&] { commit_if_due(); });
  }

  [[nodiscard]] const TaskManager& task_manager() const { return task_manager_; }
  [[nodiscard]] const Counters& counters() const { return counters_; }

 private:
  [[nodiscard]] Time now() const { return environment_.clock.now(); }

  template <class Work>
  bool recovering_from_faults(const Work& work) {
    try {
      work();
      return true;
    } catch (const GroupRebalanced& rebalanced) {
      count_loss(rebalanced, log::Level::info);
    } catch (const TransactionLost& lost) {
      count_loss(lost);
    } catch (const DiskDamaged& damage) {
      if (!environment_.live()) throw;
      count_loss(damage);
    } catch (const OffsetsLost& lost) {
      // The task may have a new owner, which has read on and purged the topic. If so, a restore will show it.
      if (!environment_.live() || !doubted_.insert(lost.what()).second) throw;
      log::debug(lost.what());
    } catch (const std::bad_alloc& error) {
      throw SystemFault(describe_system_fault(error));
    }
    roll_back();
    return false;
  }

  Status advance() {
    if (follow_group()) return Status::busy;
    if (environment_.live() && !environment_.transaction->ready()) return Status::idle;
    update_progress();
    if (commit_if_due()) return Status::busy;
    // A replay's tasks start together, and a live one's get as much time as those that are being restored.
    const bool recovery_first = !environment_.live() || elapsed(recovery_ended_, now(), recovery_took_ + 1ms);
    if (recovery_first && recover()) return Status::busy;
    if (process() || (!recovery_first && recover())) {
      open_end_.note_work();
      return Status::busy;
    }
    if (!environment_.live()) return finish_replay();
    task_manager_.scheduler().report_stalls();
    return Status::idle;
  }

  void update_progress() {
    if (!task_manager_.progress().in_use()) return;
    if (!elapsed(progress_updated_at_, now(), environment_.settings.progress_interval)) return;
    progress_updated_at_ = now();
    task_manager_.update_progress();
    frames_wait_ = task_manager_.senders().hold_output();
  }

  Status finish_replay() {
    if (!task_manager_.any_task(std::not_fn(&Task::finished))) return Status::finished;
    if (!environment_.settings.input_as_of || task_manager_.recovering()) return Status::idle;
    return open_end_.step();
  }

  bool follow_group() {
    if (!environment_.live()) {
      if (std::exchange(assigned_, true)) return false;
      task_manager_.add(all_tasks(environment_.plan, environment_.topics, false));
      return true;
    }
    Group& group = environment_.transaction->group();
    const Group::Change* change = group.pending();
    if (change == nullptr) {
      if (!assigned_) report_wait();
      return false;
    }
    evicted_ = change->kind == Group::Change::Kind::lost;
    if (environment_.observer != nullptr && !change->tasks.empty()) ++environment_.observer->rebalances;
    if (change->kind == Group::Change::Kind::gained) {
      assigned_ |= change->completes_assignment;
      task_manager_.add(change->tasks);
    } else if (change->kind == Group::Change::Kind::revoked) {
      commit();
      task_manager_.remove(change->tasks, "is handed over");
      // Those tasks may have held back the watermark that frames have told of the others.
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
    return moved;
  }

  bool process() {
    try {
      return process_some();
    } catch (const SystemFault&) {
      throw;
    } catch (const Error& error) {
      if (!task_manager_.enable_savepoints()) throw;
      log::info(fmt::format("going back to the last commit, to set this aside: {}", error.what()));
    }
    roll_back();
    return true;
  }

  bool process_some() {
    Scheduler& scheduler = task_manager_.scheduler();
    if (scheduler.finish_started_work()) return true;
    // A replay's repartitions are in memory, where no backlog may form.
    if (!environment_.live() && task_manager_.any_task(&Task::saturated)) return false;
    if (halt_) {
      if (environment_.live()) commit();
      throw RecordFailed(*halt_);
    }
    try {
      return scheduler.read_source();
    } catch (const SourceHalted& halted) {
      halt_ = halted;
      return true;
    }
  }

  // A commit is never due twice in a row, however short the interval or small the budget.
  bool commit_if_due() {
    if (std::exchange(just_committed_, false)) return false;
    const Time time = now();
    if (!budget_.exceeded() && time < next_commit() && time >= last_commit_) return false;
    commit();
    return just_committed_ = true;
  }

  void commit() {
    const bool live = environment_.live();
    // Nothing has been written since the journal was last ready, so there is nothing to lose.
    if (live && !environment_.transaction->ready()) return;
    const Time began = now();
    const bool refresh = elapsed(last_refresh_, began, refresh_interval);
    const bool full = budget_.exceeded();
    if (!live) {
      settle(task_manager_, full);
    } else if (detail::commit(task_manager_, environment_, refresh)) {
      losses_ = 0;
      task_manager_.disable_idle_savepoints();
      if (environment_.observer != nullptr) environment_.observer->commits.add(now() - began);
    }
    if (budget_.used > budget_.limit / 4 * 3 && (full || live)) {
      const double share = static_cast<double>(budget_.limit) / 2 / static_cast<double>(budget_.used);
      for (auto& [id, assignment] : task_manager_.assignments()) {
        if (assignment.task) assignment.task->state().shrink(share);
      }
    }
    committed_counters_ = counters_;
    frames_wait_ = false;
    last_commit_ = now();
    commit_took_ = std::max(0ms, last_commit_ - began);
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
    if (environment_.observer != nullptr) ++environment_.observer->rollbacks;
    environment_.transaction->abort();
    task_manager_.roll_back();
    halt_.reset();
    frames_wait_ = false;
    counters_ = committed_counters_;
  }

  const Environment& environment_;
  CacheBudget budget_;
  Counters counters_;
  Counters committed_counters_;
  TaskManager task_manager_;
  OpenEnd open_end_{environment_, task_manager_.assignments(), task_manager_.senders(), counters_};
  bool assigned_ = false;
  /// The group has given it up, and has not yet taken it back.
  bool evicted_ = false;
  std::optional<Time> joined_at_;
  bool wait_reported_ = false;
  /// Why the run stops, once all before the bad record is committed.
  std::optional<RecordFailed> halt_;
  Time last_commit_;
  Duration commit_took_{};
  Time last_refresh_;
  bool just_committed_ = false;
  Time progress_updated_at_ = time_before_all;
  /// A watermark is to be sent, though no task may have anything to commit.
  bool frames_wait_ = false;
  Time recovery_ended_;
  Duration recovery_took_{};
  int losses_ = 0;
  Time first_loss_;
  /// The offsets that have been missed once.
  std::set<std::string> doubted_;
};

Worker::Worker(const Environment& environment) : loop_(std::make_unique<Loop>(environment)) {
  environment.plan.check_sources(environment.live());
}

Worker::~Worker() = default;

Worker::Status Worker::step() { return loop_->step(); }
bool Worker::commit() { return loop_->commit_now(); }
bool Worker::wind_down() { return loop_->wind_down(); }
Time Worker::next_commit() const { return loop_->next_commit(); }
bool Worker::running() const { return loop_->running(); }
const Counters& Worker::counters() const { return loop_->counters(); }
Report Worker::report() { return loop_->report(); }
void Worker::count_open_windows() { loop_->count_open_windows(); }
void Worker::show() { loop_->show(); }
std::optional<double> Worker::progress() const { return loop_->task_manager().scheduler().progress(); }

std::vector<std::string> Worker::uncommitted_input() const {
  std::vector<std::string> spans;
  for (const auto& [id, assignment] : loop_->task_manager().assignments()) {
    if (assignment.task) std::ranges::move(assignment.task->uncommitted_input(), std::back_inserter(spans));
  }
  return spans;
}

}  // namespace millrace::detail
