#include <millrace/engine/metrics/observer.hpp>

#include <algorithm>

#include <fmt/format.h>

namespace millrace::detail {
namespace {

constexpr std::size_t longest_excerpt = 500;

bool is_about(const Incident& incident, const Origin& origin) {
  return incident.offset == origin.offset && incident.partition == origin.partition && incident.topic == origin.topic;
}

std::string start_of(std::string_view text) {
  return std::string(text.substr(0, longest_excerpt)) + (text.size() > longest_excerpt ? "..." : "");
}

}  // namespace

MetricsRecorder::MetricsRecorder(const Plan& plan, const Clock& clock, Trend::Keeps keeps)
    : plan_(plan), clock_(clock), keeps_(keeps) {
  for (const Node& node : plan.graph().nodes) edges_.emplace_back(node.inputs.size());
}

Arrivals& MetricsRecorder::arrivals(const std::string& topic) {
  return arrivals_.try_emplace(topic, Arrivals{Distribution::empty(), 0, 0}).first->second;
}

MetricsRecorder::Noted& MetricsRecorder::note(std::deque<Noted>& recent, const Origin& origin) {
  auto noted = std::ranges::find_if(recent, [&](const Noted& each) { return is_about(each.incident, origin); });
  if (noted == recent.end()) {
    if (recent.size() == Report::most_incidents) recent.pop_back();
    recent.push_front({{clock_.now(), std::string(origin.topic), origin.partition, origin.offset}});
    noted = recent.begin();
  }
  unattached_ = plan_.failures().origin_only ? nullptr : &noted->incident;
  return *noted;
}

void MetricsRecorder::note_late(const RecordInfo& info) {
  Noted& noted = note(late_, info.origin);
  noted.time = info.time;
  noted.watermark = info.watermark;
}

void MetricsRecorder::note_bad(const Origin& origin, std::string_view cause) {
  note(bad_, origin).incident.cause = start_of(cause);
}

void MetricsRecorder::attach_contents(const Origin& origin, const RawRecord& raw) {
  Incident& incident = *std::exchange(unattached_, nullptr);
  if (!is_about(incident, origin)) return;
  if (raw.key) incident.key = start_of(*raw.key);
  if (raw.value) incident.value = start_of(*raw.value);
}

void MetricsRecorder::add_to(Report& report) const {
  report.counts["rebalances"] = rebalances;
  report.counts["rollbacks"] = rollbacks;
  report.commits = commits;
  report.edges = edges_;
  report.arrivals = arrivals_;
  for (const auto& [topic, trend] : trends_) report.trends.push_back(trend.report(topic));
  for (const Noted& noted : bad_) report.bad.push_back(noted.incident);
  for (const Noted& noted : late_) {
    report.late.emplace_back(noted.incident).cause =
        fmt::format("its time is {}, and the watermark was {}", to_string(noted.time), to_string(noted.watermark));
  }
}

}  // namespace millrace::detail
