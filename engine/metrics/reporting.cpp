#include <millrace/engine/metrics/reporting.hpp>

#include <millrace/engine/runtime/worker_loop.hpp>

namespace millrace::detail {
namespace {

std::optional<Time> if_known(Time time) { return within_limit(time) ? std::optional(time) : std::nullopt; }

InputReport report_on(Input& input) {
  InputReport report{};
  report.topic = input.planned().topic;
  report.partition = input.partition();
  report.position = input.position();
  report.watermark = if_known(input.watermark());
  if (const std::optional<std::int64_t> end = input.reader().known_end())
    report.lag = std::max<std::int64_t>(0, *end - input.position());
  return report;
}

void report_on(const Task& task, Time now, TaskReport& into) {
  into.state = "running";
  into.saturated = task.saturated();
  into.backlog = task.backlog();
  for (const auto& source : task.sources()) {
    InputReport& report = into.inputs.emplace_back(report_on(*source));
    const SourceWatermark& watermark = source->watermarks().current();
    report.newest = if_known(watermark.front());
    report.quiet_ms = std::max<std::int64_t>(0, (now - source->watermarks().last_record_at()).count());
    report.follows_clock = watermark.from_idleness() > watermark.from_records();
    report.capped = source->watermarks().capped_lately();
    report.loading = source->watermarks().loading();
  }
  for (const auto& repartition : task.repartitions()) into.inputs.push_back(report_on(*repartition));
}

}  // namespace

Report make_report(const Worker& worker, const MetricsRecorder* recorder) {
  const WorkerLoop& loop = worker.loop();
  Report report{};
  report.running = loop.running() && !loop.evicted();
  if (recorder == nullptr) return report;
  recorder->add_to(report);
  const Counters& counters = loop.lasting_counters();
  const CacheBudget& cache = loop.cache();
  for (const CounterName& counter : counter_names) report.counts[counter.name] = counters.*counter.count;
  report.counts["cache_look_ups"] = cache.look_ups;
  report.counts["cache_misses"] = cache.misses;
  report.counts["cache_bytes"] = cache.used;
  for (auto& [topic, arrivals] : report.arrivals) {
    if (const auto more = counters.shortfall.find(topic); more != counters.shortfall.end())
      arrivals.shortfall_ms = more->second.count();
  }
  for (const auto& [id, assignment] : loop.task_manager().assignments()) {
    TaskReport& task = report.tasks.emplace_back();
    task.name = assignment.replica.name();
    task.state = "waiting";
    if (assignment.task) {
      report_on(*assignment.task, recorder->now(), task);
    } else if (assignment.replica.reading()) {
      task.state = "restoring";
      task.restored = assignment.replica.changelog().offsets_read();
      task.to_restore = assignment.replica.changelog().offsets_left();
    }
  }
  return report;
}

}  // namespace millrace::detail
