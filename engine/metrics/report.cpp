#include <millrace/engine/metrics/report.hpp>

#include <algorithm>

namespace millrace::detail {
namespace {

void merge_incidents(std::vector<Incident>& own, const std::vector<Incident>& other) {
  own.insert(own.end(), other.begin(), other.end());
  std::ranges::stable_sort(own, std::greater(), &Incident::seen_at);
  own.resize(std::min(own.size(), Report::most_incidents));
}

}  // namespace

void Report::merge(const Report& other) {
  running = running && other.running;
  silence_ms = std::max(silence_ms, other.silence_ms);
  for (const auto& [name, count] : other.counts) counts[name] += count;
  commits.merge(other.commits);
  edges.resize(std::max(edges.size(), other.edges.size()));
  for (std::size_t node = 0; node < other.edges.size(); ++node) {
    edges[node].resize(std::max(edges[node].size(), other.edges[node].size()));
    std::ranges::transform(other.edges[node], edges[node], edges[node].begin(), std::plus());
  }
  // A task that has just moved between threads may be in both reports.
  for (const TaskReport& task : other.tasks) {
    if (std::ranges::count(tasks, task.name, &TaskReport::name) == 0) tasks.push_back(task);
  }
  for (const auto& [topic, more] : other.arrivals) {
    Arrivals& own = arrivals[topic];
    own.delays.merge(more.delays);
    own.overdue += more.overdue;
    own.shortfall_ms = std::max(own.shortfall_ms, more.shortfall_ms);
  }
  if (!results) results.emplace();
  if (other.results) results->insert(results->end(), other.results->begin(), other.results->end());
  merge_incidents(late, other.late);
  merge_incidents(bad, other.bad);
  if (!missing_replicas) missing_replicas = other.missing_replicas;
}

}  // namespace millrace::detail
