#include <millrace/engine/metrics/metrics.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>

#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/core/error.hpp>
#include <millrace/engine/metrics/exposition.hpp>

namespace millrace {
namespace detail {
namespace {

constexpr std::size_t most_series = 1000;
constexpr std::size_t longest_label = 200;

// One byte that is not UTF-8 would make Prometheus refuse the whole scrape.
std::string as_label(std::string_view text) { return as_utf8(text.substr(0, longest_label)); }

}  // namespace

class OwnMetric {
 public:
  struct Series {
    double value = 0;
    std::vector<std::uint64_t> counts;
  };

  OwnMetric(Exposition::Type type, std::string help, std::vector<std::string> labels, std::vector<double> bounds = {})
      : type_(type), help_(std::move(help)), labels_(std::move(labels)), bounds_(std::move(bounds)) {
    if (labels_.empty()) series_[{}].counts.resize(bounds_.size() + 1);
  }

  void check(const std::string& name) const { Exposition::check_names(type_, name, labels_); }

  void record(double value, LabelValues given) {
    if (given.size() != labels_.size())
      throw Error(fmt::format("a metric with {} labels was given {} values for them", labels_.size(), given.size()));
    std::vector<std::string> values;
    std::ranges::transform(given, std::back_inserter(values), as_label);
    const std::scoped_lock lock(mutex_);
    if (series_.size() >= most_series && !series_.contains(values)) std::ranges::fill(values, "other");
    Series& series = series_[values];
    series.value = type_ == Exposition::Type::gauge ? value : series.value + value;
    series.counts.resize(bounds_.size() + 1);
    ++series.counts[std::ranges::lower_bound(bounds_, value) - bounds_.begin()];
  }

  void expose(const std::string& name, Exposition& exposition) {
    std::unique_lock lock(mutex_);
    const auto all = series_;
    lock.unlock();
    exposition.metric(type_, name, help_);
    for (const auto& [values, series] : all) {
      Exposition::Labels labels;
      for (std::size_t index = 0; index < values.size(); ++index) labels.emplace_back(labels_[index], values[index]);
      type_ == Exposition::Type::histogram ? exposition.histogram(bounds_, series.counts, series.value, labels)
                                           : exposition.sample(series.value, labels);
    }
  }

 private:
  Exposition::Type type_;
  std::string help_;
  std::vector<std::string> labels_;
  std::vector<double> bounds_;
  std::mutex mutex_;
  std::map<std::vector<std::string>, Series> series_;
};

}  // namespace detail

struct Metrics::Registry {
  template <class... Parts>
  std::shared_ptr<detail::OwnMetric> add(std::string name, Parts... parts) {
    auto metric = std::make_shared<detail::OwnMetric>(std::move(parts)...);
    metric->check(name);
    const std::scoped_lock lock(mutex);
    if (name.starts_with("millrace_") || metrics.contains(name))
      throw SetupError(fmt::format("the name of metric '{}' is taken, as are all that start with millrace_", name));
    return metrics[std::move(name)] = metric;
  }

  std::mutex mutex;
  std::map<std::string, std::shared_ptr<detail::OwnMetric>> metrics;
};

void Metrics::Counter::add(double amount, LabelValues labels) const {
  if (amount >= 0) metric_->record(amount, labels);
}

void Metrics::Gauge::set(double value, LabelValues labels) const { metric_->record(value, labels); }

void Metrics::Histogram::observe(double value, LabelValues labels) const {
  if (!std::isnan(value)) metric_->record(value, labels);
}

Metrics::Metrics() : registry_(std::make_shared<Registry>()) {}

Metrics::Counter Metrics::counter(std::string name, std::string help, std::vector<std::string> labels) const {
  return Counter(
      registry_->add(std::move(name), detail::Exposition::Type::counter, std::move(help), std::move(labels)));
}

Metrics::Gauge Metrics::gauge(std::string name, std::string help, std::vector<std::string> labels) const {
  return Gauge(registry_->add(std::move(name), detail::Exposition::Type::gauge, std::move(help), std::move(labels)));
}

Metrics::Histogram Metrics::histogram(std::string name, std::string help, std::vector<double> bounds,
                                      std::vector<std::string> labels) const {
  if (std::ranges::adjacent_find(bounds, std::greater_equal()) != bounds.end() ||
      !std::ranges::all_of(bounds, [](double bound) { return std::isfinite(bound); })) {
    throw SetupError(fmt::format("the bounds of histogram '{}' must be finite, and rise", name));
  }
  return Histogram(registry_->add(std::move(name), detail::Exposition::Type::histogram, std::move(help),
                                  std::move(labels), std::move(bounds)));
}

void Metrics::expose(detail::Exposition& exposition) const {
  const std::scoped_lock lock(registry_->mutex);
  for (const auto& [name, metric] : registry_->metrics) metric->expose(name, exposition);
}

}  // namespace millrace
