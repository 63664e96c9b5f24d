#include <millrace/app/worker/worker_pool.hpp>

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/app/worker/outage.hpp>
#include <millrace/app/worker/watched_transaction.hpp>
#include <millrace/engine/metrics/recorder.hpp>
#include <millrace/engine/recovery/standby.hpp>

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;
constexpr Duration longest_wait = 100ms;
constexpr Duration status_report_interval = 500ms;
constexpr std::size_t most_spans_shown = 8;

kafka::MemberIdentity member_identity_for(const Settings& settings, const std::string& identity, int thread) {
  // A dead worker's open transaction blocks readers until it times out. So the timeout is short, but it covers at least
  // three commit intervals, and stays within the limit that brokers have by default.
  return {.name = fmt::format("{}-{}", identity, thread),
          .session_timeout = settings.instance_id.empty() ? Duration(10s) : Duration(1min),
          .transaction_timeout = std::clamp<Duration>(3 * settings.engine.commit_interval, 10s, 15min),
          .threads = settings.threads};
}

// Call this from a `catch` block. A system fault is not caused by any one record, so the uncommitted input is added to
// its message.
[[noreturn]] void rethrow_with_input(const Worker& worker) {
  try {
    throw;
  } catch (const OffsetsLost&) {
    throw;
  } catch (const SystemFault& fault) {
    std::vector<std::string> spans = worker.uncommitted_input();
    if (spans.empty()) throw;
    if (spans.size() > most_spans_shown) {
      spans[most_spans_shown] = fmt::format("and {} more", spans.size() - most_spans_shown);
      spans.resize(most_spans_shown + 1);
    }
    throw SystemFault(fmt::format("{}\nThis input was being processed, and will be read again:\n  {}", fault.what(),
                                  fmt::join(spans, "\n  ")));
  }
}

}  // namespace

WorkerPool::WorkerPool(const Config& config) : config_(config), may_join_(!config.settings.standby) {
  for (int number = 0; number < config.settings.threads; ++number) start([this, number] { work(number); });
  if (config.settings.standby) start([this] { run_standby(); });
}

WorkerPool::~WorkerPool() { stop(); }

void WorkerPool::start(std::function<void()> job) {
  WorkerThread& worker_thread =
      threads_.emplace_back(Watchdog(config_.settings.callback_timeout, config_.settings.invocation));
  worker_thread.thread = std::jthread([this, &worker_thread, job = std::move(job)] {
    const SignalStack stack;
    std::unique_lock lock(mutex_);
    worker_thread.thread_progress = &thread_progress;
    lock.unlock();
    try {
      job();
    } catch (...) {
      const std::scoped_lock failure_lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
      stop();
    }
    lock.lock();
    worker_thread.thread_progress = nullptr;
    worker_thread.ended = true;
  });
}

bool WorkerPool::watch(Duration slept) {
  std::string stuck;
  bool newly_overdue = false;
  std::unique_lock lock(mutex_);
  for (WorkerThread& worker_thread : threads_) {
    if (worker_thread.thread_progress == nullptr) continue;
    const Watchdog::Verdict verdict = worker_thread.watchdog.check(*worker_thread.thread_progress, slept);
    const bool overdue = verdict == Watchdog::Verdict::overdue;
    if (overdue && !config_.on_stuck) worker_thread.watchdog.end_process(*worker_thread.thread_progress);
    if (verdict != Watchdog::Verdict::fine)
      stuck = worker_thread.watchdog.describe_stall(*worker_thread.thread_progress);
    newly_overdue |= !std::exchange(worker_thread.was_overdue, overdue) && overdue;
  }
  const bool alive = !std::ranges::all_of(threads_, &WorkerThread::ended);
  lock.unlock();
  config_.status_registry.set_stuck(stuck);
  if (newly_overdue) config_.on_stuck(Error(stuck));
  return alive;
}

Counters WorkerPool::outcome() const {
  if (failure_) std::rethrow_exception(failure_);
  return counters_;
}

void WorkerPool::work(int number) {
  const Settings& settings = config_.settings;
  const kafka::MemberIdentity member = member_identity_for(settings, config_.identity, number);
  std::unique_ptr<kafka::KafkaLog> connected;
  const auto connect = [&] {
    connected = std::make_unique<kafka::KafkaLog>(config_.memory.kafka, config_.plan, member, config_.starts);
  };
  if (!retry_until_kafka_answers(connect, stopping_)) return;
  kafka::KafkaLog& cluster = *connected;
  const SystemClock clock;
  Environment environment{config_.plan,  cluster.topics(),     &cluster, config_.backends, clock,
                          config_.rules, config_.memory.engine};
  std::optional<WatchedTransaction> watched;
  if (config_.topic_watcher != nullptr) environment.transaction = &watched.emplace(cluster, *config_.topic_watcher);
  environment.settings.longest_transaction = cluster.transaction_timeout() / 3;
  environment.settings.operators.of<AsyncSettings>().fences = &config_.fences;
  environment.key_evidence = config_.key_evidence;
  if (settings.threads > 1) environment.copy_suffix = fmt::format(".copy-{}", number);
  environment.wake = cluster.waker();
  environment.offset_metadata = config_.signature;
  if (config_.snapshots != nullptr) environment.listeners.push_back(config_.snapshots);
  std::optional<MetricsRecorder> recorder;
  if (settings.http.listen) {
    recorder.emplace(config_.plan, clock).commit_results();
    environment.listeners.push_back(&*recorder);
  }
  Worker worker(environment);
  try {
    drive(number, worker, recorder ? &*recorder : nullptr, cluster);
  } catch (...) {
    stop();
    cluster.abort();
    cluster.leave();
    rethrow_with_input(worker);
  }
  // The group is left before the state backends are closed, because closing them may take a while.
  if (settings.instance_id.empty() && !is_restarting_) cluster.leave();
  const std::scoped_lock lock(mutex_);
  counters_.add(worker.counters());
}

void WorkerPool::drive(int number, Worker& worker, const MetricsRecorder* recorder, kafka::KafkaLog& cluster) {
  for (; !may_join_ && !stopping_; thread_progress.beat()) cluster.wait(10ms);
  if (!stopping_) cluster.join();
  Time reported_at = time_before_all;
  for (bool running = false; !stopping_; thread_progress.beat()) {
    if (worker.step() == Worker::Status::idle) {
      cluster.wait(std::clamp(worker.next_commit() - SystemClock().now(), 1ms, longest_wait));
    }
    const Time now = SystemClock().now();
    if (running == worker.running() && !elapsed(reported_at, now, status_report_interval)) continue;
    reported_at = now;
    running = worker.running();
    config_.status_registry.post(number, make_report(worker, recorder));
  }
  for (; worker.wind_down(); thread_progress.beat()) cluster.wait(10ms);
  if (!worker.commit() && !is_restarting_)
    log::warning(
        "the final commit did not succeed, so each task's next owner will redo the work since the last commit");
}

void WorkerPool::run_standby() {
  std::unique_ptr<kafka::Admin> admin;
  std::unique_ptr<kafka::KafkaChangelogs> changelogs;
  const auto connect = [&] {
    admin = std::make_unique<kafka::Admin>(config_.memory.kafka);
    changelogs = std::make_unique<kafka::KafkaChangelogs>(config_.memory.kafka, *admin, config_.plan);
  };
  if (!retry_until_kafka_answers(connect, stopping_)) return;
  const SystemClock clock;
  Standby standby(config_.plan, config_.tasks, {changelogs.get(), config_.backends, clock});
  log::info("the standby is catching up, and the worker joins its group after that");
  for (; !stopping_; thread_progress.beat()) {
    if (!standby.step()) changelogs->wait(20ms);
    if (may_join_ || !standby.caught_up()) continue;
    log::info("the standby has caught up");
    may_join_ = true;
  }
}

}  // namespace millrace::detail
