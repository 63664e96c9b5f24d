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

/// One value for each of a metric's labels, in the order of the labels. Any other number of values throws `Error`. A
/// value is cut off at 200 bytes. Once a metric has 1,000 different lists of values, it replaces every value of a new
/// list with `other`.
using LabelValues = std::initializer_list<std::string_view>;

/// A program's own metrics, which `/metrics` serves beside the library's. Metrics are not part of a transaction: a
/// record that is processed again after a failure is counted again, and each process starts from zero.
///
/// A `Metrics` object and the handles that it returns are cheap to copy, and safe to use from any thread.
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

  /// `counter`, `gauge` and `histogram` throw `SetupError` if the name is already in use, starts with `millrace_`, or
  /// is not a valid Prometheus name.
  [[nodiscard]] Counter counter(std::string name, std::string help, std::vector<std::string> labels = {}) const;
  [[nodiscard]] Gauge gauge(std::string name, std::string help, std::vector<std::string> labels = {}) const;
  /// `bounds` are the upper bounds of the buckets, in increasing order.
  [[nodiscard]] Histogram histogram(std::string name, std::string help, std::vector<double> bounds,
                                    std::vector<std::string> labels = {}) const;

  /// Only the library calls this.
  void expose(detail::Exposition& exposition) const;

 private:
  struct Registry;
  std::shared_ptr<Registry> registry_;
};

}  // namespace millrace
