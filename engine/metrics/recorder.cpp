#include <millrace/engine/metrics/recorder.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/engine/runtime/worker_loop.hpp>

namespace millrace::detail {
namespace {

constexpr std::size_t longest_excerpt = 500;

bool is_about(const Incident& incident, const Origin& origin) {
  return incident.offset == origin.offset && incident.partition == origin.partition && incident.topic == origin.topic;
}

std::string start_of(std::string_view text) {
  return std::string(text.substr(0, longest_excerpt)) + (text.size() > longest_excerpt ? "..." : "");
}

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

MetricsRecorder::MetricsRecorder(const Plan& plan, const Clock& clock, std::size_t result_bytes)
    : plan_(plan),
      clock_(clock),
      arrivals_of_node_(plan.graph().nodes.size()),
      results_of_node_(plan.graph().nodes.size()) {
  for (const Node& node : plan.graph().nodes) edges_.emplace_back(node.inputs.size());
  for (const OperatorNode* op : plan.graph().operators()) {
    if (op->sink && !op->sink->topic.empty())
      results_of_node_[op->index] = &results_.try_emplace(op->sink->topic, result_bytes).first->second;
  }
  for (const Subtopology& subtopology : plan.subtopologies()) {
    for (const PlannedInput& input : subtopology.inputs) {
      if (input.source && input.time_based)
        arrivals_of_node_[input.node] = &(arrivals_[input.topic] = {Distribution::empty(), 0, 0});
    }
  }
}

void MetricsRecorder::on_arrival(const PlannedInput& source, Duration delay, bool is_behind_watermark) {
  Arrivals& arrivals = *arrivals_of_node_[source.node];
  arrivals.delays.add(delay);
  arrivals.overdue += is_behind_watermark ? 1 : 0;
}

void MetricsRecorder::on_result(const OperatorNode& sink, Time time, std::string_view key,
                                std::optional<std::string_view> value) {
  if (ResultLog* results = results_of_node_[sink.index]) results->add(time, key, value);
}

void MetricsRecorder::commit_results() {
  for (auto& [topic, results] : results_) results.commit();
}

void MetricsRecorder::on_commit(Duration took) {
  commits_.add(took);
  commit_results();
}

void MetricsRecorder::on_rollback() {
  ++rollbacks_;
  for (auto& [topic, results] : results_) results.roll_back();
}

MetricsRecorder::Noted& MetricsRecorder::note(std::deque<Noted>& recent, const Origin& origin) {
  auto noted = std::ranges::find_if(recent, [&](const Noted& each) { return is_about(each.incident, origin); });
  if (noted == recent.end()) {
    if (recent.size() == Report::most_incidents) recent.pop_back();
    recent.push_front({{clock_.now(), std::string(origin.topic), origin.partition, origin.offset}});
    noted = recent.begin();
  }
  awaits_records_ = !plan_.failures().origin_only;
  return *noted;
}

void MetricsRecorder::on_late_record(const RecordInfo& info) {
  Noted& noted = note(late_, info.origin);
  noted.time = info.time;
  noted.watermark = info.watermark;
}

void MetricsRecorder::on_bad_record(const Origin& origin, std::string_view cause) {
  note(bad_, origin).incident.cause = start_of(cause);
}

void MetricsRecorder::on_records_done(const PlannedInput& source, std::int32_t partition,
                                      std::span<const RawRecord> records) {
  if (!std::exchange(awaits_records_, false)) return;
  for (std::deque<Noted>* recent : {&late_, &bad_}) {
    for (Noted& noted : *recent) {
      Incident& incident = noted.incident;
      const auto raw = std::ranges::find(records, incident.offset, &RawRecord::offset);
      if (raw == records.end() || !is_about(incident, {source.topic, partition, raw->offset})) continue;
      if (raw->key) incident.key = start_of(*raw->key);
      if (raw->value) incident.value = start_of(*raw->value);
    }
  }
}

void MetricsRecorder::add_to(Report& report) const {
  report.counts["rebalances"] = rebalances_;
  report.counts["rollbacks"] = rollbacks_;
  report.commits = commits_;
  report.edges = edges_;
  report.arrivals = arrivals_;
  report.results.emplace();
  for (const auto& [topic, results] : results_) report.results->push_back(results.report(topic));
  for (const Noted& noted : bad_) report.bad.push_back(noted.incident);
  for (const Noted& noted : late_) {
    report.late.emplace_back(noted.incident).cause =
        fmt::format("its time is {}, and the watermark was {}", to_string(noted.time), to_string(noted.watermark));
  }
}

Report make_report(const Worker& worker, const MetricsRecorder* recorder) {
  const WorkerLoop& loop = worker.loop();
  Report report{};
  report.running = loop.running() && !loop.evicted();
  if (recorder == nullptr) {
    for (const auto& [id, assignment] : loop.task_manager().assignments()) {
      if (assignment.task) report.tasks.push_back({assignment.replica.name(), "running"});
    }
    return report;
  }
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
