#include <millrace/engine/worker.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/core/log.hpp>
#include <millrace/engine/commit.hpp>
#include <millrace/engine/recovery.hpp>
#include <millrace/engine/scheduler.hpp>

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;

// Far behind, nobody is waiting for the next result, and fewer commits mean less work.
constexpr Duration catch_up_interval = 1s;
// Quiet tasks commit this often too, or their group offsets would expire and their disks pass for stale.
constexpr Duration refresh_interval = 1h;
constexpr int most_losses_in_a_row = 10;

}  // namespace

class Worker::Loop {
 public:
  explicit Loop(const Environment& environment)
      : environment_(environment), budget_{.limit = environment.settings.cache_bytes} {}

  Status step() {
    try {
      return scheduler_ ? process() : recover();
    } catch (const TransactionLost& lost) {
      start_over(lost);
      return Status::busy;
    }
  }

  void commit() {
    if (!scheduler_) return;
    const bool refresh = elapsed(last_refresh_, environment_.clock.now(), refresh_interval);
    const bool full = budget_.exceeded();
    if (environment_.live()) {
      detail::commit(assignments_, *environment_.journal, refresh);
    } else {
      settle(assignments_, full);
    }
    if (budget_.used > budget_.limit / 4 * 3 && (full || environment_.live())) {
      const double share = static_cast<double>(budget_.limit) / 2 / static_cast<double>(budget_.used);
      for (const auto& assignment : assignments_) assignment->task->state().shrink(share);
    }
    committed_counters_ = counters_;
    losses_ = 0;
    last_commit_ = environment_.clock.now();
    if (refresh) last_refresh_ = last_commit_;
  }

  [[nodiscard]] std::optional<Time> next_commit() const {
    if (!scheduler_) return std::nullopt;
    if (!any_task(&Task::uncommitted)) return last_refresh_ + refresh_interval;
    const EngineSettings& settings = environment_.settings;
    const Duration interval = std::max(settings.commit_interval, scheduler_->behind() ? catch_up_interval : 0ms);
    return last_commit_ + std::min(interval, settings.longest_transaction);
  }

  [[nodiscard]] const std::optional<Scheduler>& scheduler() const { return scheduler_; }
  [[nodiscard]] const Counters& counters() const { return counters_; }

 private:
  template <class Test>
  [[nodiscard]] bool any_task(Test test) const {
    return std::ranges::any_of(assignments_, [&](const auto& each) { return std::invoke(test, *each->task); });
  }

  Status recover() {
    if (!recovery_) recovery_.emplace(environment_, assignments_);
    const Recovery::Progress progress = recovery_->step();
    if (progress != Recovery::Progress::done) return progress == Recovery::Progress::made ? Status::busy : Status::idle;
    for (const auto& each : assignments_) {
      each->task.emplace(environment_, each->subtopology, each->partition, *each->disk, budget_, counters_);
    }
    scheduler_.emplace(assignments_, environment_.clock);
    last_commit_ = last_refresh_ = environment_.clock.now();
    return Status::busy;
  }

  Status process() {
    const Time now = environment_.clock.now();
    // A commit is never due twice in a row, however short the interval or small the budget.
    if (!std::exchange(just_committed_, false) && (budget_.exceeded() || now >= *next_commit() || now < last_commit_)) {
      commit();
      just_committed_ = true;
      return Status::busy;
    }
    if (scheduler_->finish_started_work()) return Status::busy;
    if (halt_) {
      if (environment_.live()) commit();
      throw Error(*halt_);
    }
    try {
      if (scheduler_->read_source()) return Status::busy;
    } catch (const SourceHalted& halted) {
      halt_ = halted.what();
      return Status::busy;
    }
    if (environment_.live()) scheduler_->report_stalls();
    return any_task(std::not_fn(&Task::finished)) ? Status::idle : Status::finished;
  }

  void start_over(const TransactionLost& lost) {
    if (++losses_ > most_losses_in_a_row) {
      throw Error(fmt::format("{} transactions in a row have failed, the last because {}", losses_, lost.what()));
    }
    log::warning(fmt::format("going back to the last commit: {}", lost.what()));
    scheduler_.reset();
    recovery_.reset();
    assignments_.clear();
    halt_.reset();
    counters_ = committed_counters_;
    environment_.journal->abort();
  }

  const Environment& environment_;
  CacheBudget budget_;
  Counters counters_;
  Counters committed_counters_;
  Assignments assignments_;
  std::optional<Recovery> recovery_;
  std::optional<Scheduler> scheduler_;
  /// Why the run stops, once all before the bad record is committed.
  std::optional<std::string> halt_;
  Time last_commit_;
  Time last_refresh_;
  bool just_committed_ = false;
  int losses_ = 0;
};

Worker::Worker(const Environment& environment) : loop_(std::make_unique<Loop>(environment)) {
  environment.plan.check_sources(environment.live());
}

Worker::~Worker() = default;

Worker::Status Worker::step() { return loop_->step(); }
void Worker::commit() { loop_->commit(); }
std::optional<Time> Worker::next_commit() const { return loop_->next_commit(); }
bool Worker::running() const { return loop_->scheduler().has_value(); }
const Counters& Worker::counters() const { return loop_->counters(); }
std::optional<double> Worker::progress() const { return running() ? loop_->scheduler()->progress() : std::nullopt; }

}  // namespace millrace::detail
