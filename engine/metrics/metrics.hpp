#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {
namespace detail {
class Exposition;
class OwnMetric;
}  // namespace detail

/// One for each of a metric's labels, in their order; another number throws `Error`. A value is cut at 200 bytes.
/// Beyond 1,000 different lists of them, a metric takes every value of a new list to be `other`.
using LabelValues = std::initializer_list<std::string_view>;

/// A program's own metrics, which `/metrics` serves beside the library's. They are no part of a transaction: a record
/// that is processed again after a fault is counted again, and they start from nothing with each process.
///
/// This and the handles that it gives are cheap to copy, and safe from any thread.
class Metrics {
 public:
  class Counter {
   public:
    /// A negative amount is ignored.
    void add(double amount = 1, LabelValues labels = {}) const;

   private:
    friend Metrics;
    explicit Counter(std::shared_ptr<detail::OwnMetric> metric) : metric_(std::move(metric)) {}
    std::shared_ptr<detail::OwnMetric> metric_;
  };

  class Gauge {
   public:
    void set(double value, LabelValues labels = {}) const;

   private:
    friend Metrics;
    explicit Gauge(std::shared_ptr<detail::OwnMetric> metric) : metric_(std::move(metric)) {}
    std::shared_ptr<detail::OwnMetric> metric_;
  };

  class Histogram {
   public:
    void observe(double value, LabelValues labels = {}) const;

   private:
    friend Metrics;
    explicit Histogram(std::shared_ptr<detail::OwnMetric> metric) : metric_(std::move(metric)) {}
    std::shared_ptr<detail::OwnMetric> metric_;
  };

  Metrics();

  /// Each throws `SetupError` for a name that is taken, starts with `millrace_` or is not one that Prometheus takes.
  [[nodiscard]] Counter counter(std::string name, std::string help, std::vector<std::string> labels = {}) const;
  [[nodiscard]] Gauge gauge(std::string name, std::string help, std::vector<std::string> labels = {}) const;
  /// `bounds` are the upper ends of its buckets, rising.
  [[nodiscard]] Histogram histogram(std::string name, std::string help, std::vector<double> bounds,
                                    std::vector<std::string> labels = {}) const;

  /// For the library.
  void expose(detail::Exposition& exposition) const;

 private:
  struct Registry;
  std::shared_ptr<Registry> registry_;
};

}  // namespace millrace
