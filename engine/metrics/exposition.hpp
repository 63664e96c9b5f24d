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
  /// Names and values. The values must be UTF-8.
  using Labels = std::vector<std::pair<std::string, std::string>>;

  /// Throws `SetupError` unless Prometheus takes these names.
  static void check_names(Type type, const std::string& name, std::span<const std::string> labels);

  Exposition();
  ~Exposition();

  /// Starts a metric, to which the samples that follow belong. One without any is left out.
  Exposition& metric(Type type, std::string name, std::string help);
  void sample(double value, const Labels& labels = {});
  /// `counts` has what is above the last bound and up to each, and then what is above all.
  void histogram(std::span<const double> bounds, std::span<const std::uint64_t> counts, double sum,
                 const Labels& labels = {});

  [[nodiscard]] std::string text() const;

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace millrace::detail
