#include <millrace/engine/metrics/exposition.hpp>

#include <algorithm>
#include <array>
#include <limits>

#include <fmt/format.h>
#include <prometheus/check_names.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <millrace/core/error.hpp>

namespace millrace::detail {
namespace {

prometheus::MetricType type_for(Exposition::Type type) {
  using enum prometheus::MetricType;
  return std::array{Counter, Gauge, Histogram}[static_cast<std::size_t>(type)];
}

}  // namespace

struct Exposition::Families {
  prometheus::ClientMetric& add(const Labels& labels) {
    prometheus::ClientMetric& metric = all.back().metric.emplace_back();
    for (const auto& [name, value] : labels) metric.label.push_back({name, value});
    return metric;
  }

  std::vector<prometheus::MetricFamily> all;
};

void Exposition::check_names(Type type, const std::string& name, std::span<const std::string> labels) {
  if (!prometheus::CheckMetricName(name))
    throw SetupError(fmt::format("'{}' is no name for a metric; use letters, digits and '_'", name));
  for (const std::string& label : labels) {
    if (!prometheus::CheckLabelName(label, type_for(type)) || std::ranges::count(labels, label) > 1)
      throw SetupError(fmt::format("metric '{}' cannot have a label '{}', or not twice", name, label));
  }
}

Exposition::Exposition() : families_(std::make_unique<Families>()) {}
Exposition::~Exposition() = default;

Exposition& Exposition::metric(Type type, std::string name, std::string help) {
  std::ranges::replace_if(help, [](char c) { return c == '\n' || c == '\\'; }, ' ');  // The library escapes neither.
  families_->all.push_back({std::move(name), std::move(help), type_for(type), {}});
  return *this;
}

void Exposition::sample(double value, const Labels& labels) {
  prometheus::ClientMetric& metric = families_->add(labels);
  metric.counter.value = metric.gauge.value = value;
}

void Exposition::histogram(std::span<const double> bounds, std::span<const std::uint64_t> counts, double sum,
                           const Labels& labels) {
  prometheus::ClientMetric::Histogram& histogram = families_->add(labels).histogram;
  histogram.sample_sum = sum;
  for (std::size_t index = 0; index < counts.size(); ++index) {
    histogram.bucket.push_back({histogram.sample_count += counts[index],
                                index < bounds.size() ? bounds[index] : std::numeric_limits<double>::infinity()});
  }
}

std::string Exposition::text() const {
  std::vector<prometheus::MetricFamily> filled = families_->all;
  std::erase_if(filled, [](const prometheus::MetricFamily& family) { return family.metric.empty(); });
  return prometheus::TextSerializer().Serialize(filled);
}

}  // namespace millrace::detail
