#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace millrace::detail {

/// Writes metrics in Prometheus's text format.
class Exposition {
 public:
  enum class Type { counter, gauge, histogram };
  /// Pairs of a label's name and its value. The values must be UTF-8.
  using Labels = std::vector<std::pair<std::string, std::string>>;

  /// Throws `SetupError` unless Prometheus accepts these names for a metric and its labels.
  static void check_names(Type type, const std::string& name, std::span<const std::string> labels);

  Exposition();
  ~Exposition();

  /// Starts a metric. The samples that follow belong to it. A metric without samples is left out of the text.
  Exposition& metric(Type type, std::string name, std::string help);
  void sample(double value, const Labels& labels = {});
  /// `counts` has one number for each bound, and one more for the values above all bounds. The counts are not
  /// cumulative.
  void histogram(std::span<const double> bounds, std::span<const std::uint64_t> counts, double sum,
                 const Labels& labels = {});

  [[nodiscard]] std::string text() const;

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace millrace::detail
