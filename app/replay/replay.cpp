#include <millrace/app/replay/replay.hpp>

#include <algorithm>
#include <cstdio>
#include <iostream>

#include <fmt/format.h>
#include <indicators/progress_bar.hpp>
#include <unistd.h>

#include <millrace/app/cli/summary.hpp>
#include <millrace/app/cluster/schema_uses.hpp>
#include <millrace/app/commands/commands.hpp>
#include <millrace/app/worker/memory_budget.hpp>
#include <millrace/engine/operators/read_models/read_model_node.hpp>

namespace millrace::detail {
namespace {

using Steady = std::chrono::steady_clock;
constexpr Duration refresh_interval{200};

// Shows a replay's progress on standard error, which must be a terminal. The destructor erases the bar.
class ProgressBar {
 public:
  ~ProgressBar() { std::fputs("\r\033[K", stderr); }

  // `share` goes from 0 to 1, and is empty if the size of the input is unknown.
  void show(std::optional<double> share, std::uint64_t records) {
    bar_.set_option(indicators::option::ShowPercentage{share.has_value()});
    bar_.set_option(indicators::option::PostfixText{fmt::format("{} read", records)});
    // The bar stays below 100%. At 100% it would end its line, although windows have yet to close.
    bar_.set_progress(std::min<std::size_t>(99, static_cast<std::size_t>(share.value_or(0) * 100)));
  }

 private:
  indicators::ProgressBar bar_{indicators::option::BarWidth{30}, indicators::option::Stream{std::cerr}};
};

// No bar is shown if results are printed on the same terminal. They show progress themselves, and a bar would garble
// them.
bool wants_progress(const Plan& plan, const Settings& settings) {
  const bool prints_results = settings.outputs.size() < plan.sink_topics().size();
  return ::isatty(STDERR_FILENO) != 0 && (!prints_results || ::isatty(STDOUT_FILENO) == 0);
}

}  // namespace

Replay::Replay(const Plan& plan, const Settings& settings, const Capture* capture)
    : rules_(settings.text),
      topics_(plan, settings, rules_, capture != nullptr ? &capture->topics : nullptr),
      backends_(std::nullopt, MemoryBudget::rocksdb_bytes(settings)),
      environment_{plan, topics_, nullptr, backends_, clock_, rules_, MemoryBudget(settings, 0).engine} {
  environment_.wake = topics_.waker();
  if (capture != nullptr) environment_.settings.operators = capture->operators;
  if (settings.command == Command::replay) {
    check_fills(plan, settings.filled_read_models, settings.plan);
    environment_.settings.operators.of<ReadModelSettings>().filled = settings.filled_read_models;
  }
  if (topics_.publishes() && !settings.input_complete) environment_.settings.input_as_of = opened_at_;
  prepare_schemas(settings);
  if (settings.command == Command::replay && !settings.report.empty()) report_.emplace(settings, environment_);
  if (settings.threads > 1)
    environment_.decode_pool = &decode_pool_.emplace(settings.threads - 1, MemoryBudget::read_ahead_bytes(settings));
}

// Connects and registers only the schemas of topics on Kafka. Files need no registry.
void Replay::prepare_schemas(const Settings& settings) {
  std::vector<SchemaUse> uses;
  for (SchemaUse& use : schema_uses(environment_.plan)) {
    const std::string* target = use.writes ? topics_.backfilled_as(use.topic) : nullptr;
    if (target != nullptr && use.format->own_subject().empty()) use.subject.replace(0, use.topic.size(), *target);
    const bool is_chosen = use.topic.empty() && topics_.has_backfills();
    if (use.writes ? target != nullptr || is_chosen || topics_.captures(use.topic)
                   : topics_.reads_from_kafka(use.topic))
      uses.push_back(std::move(use));
  }
  connect_schemas(uses, settings.registry);
  register_schemas(uses, [&] { return stop_.received() != 0; });
}

int Replay::run(bool show_progress) {
  bool finished = false;
  try {
    drive(show_progress);
    finished = stop_.received() == 0;
    if (finished) topics_.finish();
  } catch (...) {
    topics_.report_unfinished();
    throw;
  }
  if (!finished) {
    topics_.report_unfinished();
    return stop_.received();
  }
  if (report_) report_->write(worker_);
  worker_.count_open_windows();
  return 0;
}

void Replay::drive(bool show_progress) {
  std::optional<ProgressBar> bar;
  Steady::time_point next_refresh = Steady::now() + refresh_interval;
  while (stop_.received() == 0) {
    const Worker::Status status = worker_.step();
    if (status == Worker::Status::finished) return;
    if (status == Worker::Status::idle) topics_.wait();
    if (Steady::now() < next_refresh) continue;
    next_refresh = Steady::now() + refresh_interval;
    topics_.flush();
    if (show_progress && !bar) bar.emplace();
    if (bar) bar->show(worker_.progress(), counters().read);
  }
}

std::string Replay::summary() const { return summarize(environment_.plan, counters(), Steady::now() - began_); }

int replay(const Plan& plan, const Settings& settings) {
  plan.check_sources(false);
  Replay session(plan, settings);
  const int signal = session.run(wants_progress(plan, settings));
  if (signal != 0) log::tell("interrupted, so no output file was written\n");
  log::tell(session.summary());
  return signal;
}

}  // namespace millrace::detail
