#include <millrace/app/http/scrape.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/engine/context/counters.hpp>
#include <millrace/engine/io/clock.hpp>

namespace millrace::detail {
namespace {

double in_seconds(std::int64_t milliseconds) { return static_cast<double>(milliseconds) / 1000; }

class Scrape {
 public:
  Scrape(const Plan& plan, const Report& report, Exposition& out) : plan_(plan), report_(report), out_(out) {}

  void add_worker(const WorkerStatus& worker) {
    gauge("worker_info", "Names the application and this worker")
        .sample(1, {{"app", plan_.app_id()}, {"worker", worker.id}});
    gauge("ready", "1 while all of this worker's tasks are processing").sample(worker.state == "running" ? 1 : 0);
    gauge("stuck", "1 while a thread has been in one call for too long").sample(worker.stuck.empty() ? 0 : 1);
    gauge("kafka_silence_seconds", "Since Kafka last answered").sample(in_seconds(report_.silence_ms));
    gauge("missing_replicas", "How many fewer replicas an internal topic has than the most replicated input");
    for (const auto& [topic, missing] : report_.missing_replicas.value_or(ByName<std::int32_t>()))
      out_.sample(missing, {{"topic", topic}});
    for (const CounterName& each : counter_names) counter(each.name, each.about).sample(count(each.name));
    counter("rebalances", "Times that a thread has gained or lost tasks").sample(count("rebalances"));
    counter("rollbacks", "Times that a thread has gone back to its last commit").sample(count("rollbacks"));
    out_.metric(Exposition::Type::histogram, "millrace_commit_duration_seconds", "How long commits take");
    histogram(report_.commits, 2, 1 << 15, {});
    counter("cache_hits", "Lookups of state that needed no disk")
        .sample(count("cache_look_ups") - count("cache_misses"));
    counter("cache_misses", "Lookups of state that went to the disk").sample(count("cache_misses"));
    gauge("cache_bytes", "The state that is in memory").sample(count("cache_bytes"));
  }

  void add_tasks() {
    gauge("tasks", "This worker's tasks");
    for (const char* state : {"waiting", "restoring", "running"})
      out_.sample(static_cast<double>(std::ranges::count(report_.tasks, state, &TaskReport::state)),
                  {{"state", state}});
    gauge("read_model_backlog_rows", "Rows of a task's read models that are still to be written");
    for (const TaskReport& task : report_.tasks) out_.sample(static_cast<double>(task.backlog), {{"task", task.name}});
    gauge("restore_remaining_offsets", "What a task has still to read of its changelog");
    for (const TaskReport& task : report_.tasks)
      out_.sample(static_cast<double>(task.to_restore), {{"task", task.name}});
    gauge("restore_progress_ratio", "How far a task's restore has got");
    for (const TaskReport& task : report_.tasks) {
      const auto whole = static_cast<double>(std::max<std::int64_t>(1, task.restored + task.to_restore));
      out_.sample(task.state == "running" ? 1 : static_cast<double>(task.restored) / whole, {{"task", task.name}});
    }
  }

  void add_inputs() {
    gauge("lag_offsets", "How far a partition's end is ahead of what has been read");
    for_each_input([](const InputReport& input) { return input.lag ? Value(*input.lag) : Value(); });
    gauge("watermark_timestamp_seconds", "A partition's watermark");
    for_each_input(
        [](const InputReport& input) { return input.watermark ? in_seconds(millis(*input.watermark)) : Value(); });
    gauge("watermark_age_seconds",
          "How far that is behind the clock or, while a source has none, how long it has had none");
    for_each_input([&, now = SystemClock().now()](const InputReport& input) {
      if (input.watermark) return Value(in_seconds((now - *input.watermark).count()));
      return max_delay_of(input.topic) ? in_seconds(input.quiet_ms) : Value();
    });
    gauge("max_delay_seconds", "How far out of order a source's records may be");
    for (const std::string& topic : plan_.source_topics()) {
      if (const auto delay = max_delay_of(topic)) out_.sample(in_seconds(delay->count()), {{"topic", topic}});
    }
    out_.metric(Exposition::Type::histogram, "millrace_record_delay_seconds", "How far out of order they have come");
    for (const auto& [topic, arrivals] : report_.arrivals) histogram(arrivals.delays, 4, 1 << 26, {{"topic", topic}});
  }

  void add_edges() {
    const std::vector<Node>& nodes = plan_.graph().nodes;
    std::map<std::pair<std::size_t, std::size_t>, std::uint64_t> sent;
    for (std::size_t node = 0; node < report_.edges.size(); ++node) {
      for (std::size_t input = 0; input < report_.edges[node].size(); ++input)
        sent[{nodes[node].inputs[input].from, node}] += report_.edges[node][input];
    }
    counter("edge_records", "Records that one node has sent to another, committed or not");
    const auto name_of = [&](std::size_t node) { return fmt::format("{} {}", node, nodes[node].label); };
    for (const auto& [edge, records] : sent)
      out_.sample(static_cast<double>(records), {{"from", name_of(edge.first)}, {"to", name_of(edge.second)}});
  }

  void add_stores(const SnapshotRegistry& snapshots) {
    gauge("store_bytes", "An estimate of the room that a task's share of a store takes");
    for (const TaskId task : snapshots.tasks()) {
      const std::shared_ptr<const TaskSnapshot> view = snapshots.snapshot_of(task);
      for (const StoreDescription& store : plan_.subtopologies()[task.subtopology].stores) {
        if (!view) break;
        out_.sample(static_cast<double>(view->state().bytes(store.name + '\0')),
                    {{"store", store.name}, {"partition", std::to_string(task.partition)}});
      }
    }
  }

 private:
  using Value = std::optional<double>;

  Exposition& gauge(const std::string& name, const char* help) {
    return out_.metric(Exposition::Type::gauge, "millrace_" + name, help);
  }
  Exposition& counter(const std::string& name, const char* help) {
    return out_.metric(Exposition::Type::counter, "millrace_" + name + "_total", help);
  }

  [[nodiscard]] double count(const std::string& name) const {
    const auto found = report_.counts.find(name);
    return found != report_.counts.end() ? static_cast<double>(found->second) : 0;
  }

  [[nodiscard]] std::optional<Duration> max_delay_of(const std::string& topic) const {
    for (const Subtopology& subtopology : plan_.subtopologies()) {
      for (const PlannedInput& input : subtopology.inputs) {
        if (input.topic != topic || !input.source || !input.time_based) continue;
        if (input.source->max_delay != unlimited && input.source->kind != SourceNode::Kind::reference_table)
          return input.source->max_delay;
      }
    }
    return std::nullopt;
  }

  void for_each_input(const std::function<Value(const InputReport&)>& value_of) {
    for (const TaskReport& task : report_.tasks) {
      for (const InputReport& input : task.inputs) {
        if (const Value value = value_of(input))
          out_.sample(*value, {{"topic", input.topic}, {"partition", std::to_string(input.partition)}});
      }
    }
  }

  // The buckets' upper bounds start at 1 ms, and grow by `factor` up to `most` ms.
  void histogram(const Distribution& distribution, std::int64_t factor, std::int64_t most,
                 const Exposition::Labels& labels) {
    std::vector<double> bounds;
    for (std::int64_t bound = 1; bound <= most; bound *= factor) bounds.push_back(in_seconds(bound));
    std::vector<std::uint64_t> counts(bounds.size() + 1);
    for (std::size_t bucket = 0; bucket < distribution.counts.size(); ++bucket) {
      counts[std::ranges::lower_bound(bounds, in_seconds(Distribution::bound(bucket))) - bounds.begin()] +=
          distribution.counts[bucket];
    }
    out_.histogram(bounds, counts, distribution.sum_ms / 1000, labels);
  }

  const Plan& plan_;
  const Report& report_;
  Exposition& out_;
};

}  // namespace

void expose_worker(const Plan& plan, const WorkerStatus& worker, const SnapshotRegistry& snapshots, Exposition& out) {
  Scrape scrape(plan, worker.report, out);
  scrape.add_worker(worker);
  scrape.add_tasks();
  scrape.add_inputs();
  scrape.add_edges();
  scrape.add_stores(snapshots);
}

}  // namespace millrace::detail
