#include <fmt/format.h>
#include <unistd.h>

#include <millrace/app/commands.hpp>
#include <millrace/app/memory_budget.hpp>
#include <millrace/app/progress_bar.hpp>
#include <millrace/app/replay_topics.hpp>
#include <millrace/app/stop_signal.hpp>
#include <millrace/app/summary.hpp>
#include <millrace/engine/helpers.hpp>
#include <millrace/engine/worker.hpp>
#include <millrace/state/rocks_disks.hpp>

namespace millrace::detail {
namespace {

using Steady = std::chrono::steady_clock;
constexpr Duration refresh_interval{200};

// Results that scroll by on the same terminal are progress enough, and a bar would tear them.
bool wants_progress(const Plan& plan, const Settings& settings) {
  const bool prints_results = settings.outputs.size() < plan.sink_topics().size();
  return ::isatty(STDERR_FILENO) != 0 && (!prints_results || ::isatty(STDOUT_FILENO) == 0);
}

// Returns once the input has ended or a signal has come.
void drive(Worker& worker, ReplayTopics& topics, const StopSignal& stop, bool show_progress) {
  std::optional<ProgressBar> bar;
  Steady::time_point next_refresh = Steady::now() + refresh_interval;
  while (stop.received() == 0) {
    const Worker::Status status = worker.step();
    if (status == Worker::Status::finished) return;
    if (status == Worker::Status::idle) topics.wait();
    if (Steady::now() < next_refresh) continue;
    next_refresh = Steady::now() + refresh_interval;
    topics.flush();
    if (show_progress && !bar) bar.emplace();
    if (bar) bar->show(worker.progress(), worker.counters().read);
  }
}

}  // namespace

int replay(const Plan& plan, const Settings& settings) {
  plan.check_sources(false);
  const TextRules rules(settings.text);
  const StopSignal stop;
  ReplayTopics topics(plan, settings, rules);
  RocksDisks disks(std::nullopt, MemoryBudget::rocksdb_bytes(settings));
  const SystemClock clock;
  std::optional<Helpers> helpers;
  if (settings.threads > 1) helpers.emplace(settings.threads - 1);
  const Environment environment{
      plan, topics, nullptr, disks, clock, rules, MemoryBudget(settings, 0).engine, helpers ? &*helpers : nullptr};

  const Steady::time_point began = Steady::now();
  Worker worker(environment);
  int signal = 0;
  try {
    drive(worker, topics, stop, wants_progress(plan, settings));
    signal = stop.received();
    if (signal == 0) topics.finish();
  } catch (...) {
    topics.report_unfinished();
    throw;
  }
  if (signal != 0) {
    topics.report_unfinished();
    fmt::print(stderr, "interrupted, so no output file was written\n");
  }
  fmt::print(stderr, "{}", summarize(plan, worker.counters(), Steady::now() - began));
  return signal;
}

}  // namespace millrace::detail
