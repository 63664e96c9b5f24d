#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <millrace/engine/metrics/report.hpp>

namespace millrace::detail {

/// A sample of a topic's results over event time, in bounded memory. Each point has the number of results, and the
/// values of a few followed keys. The first keys that appear are the ones followed.
class Trend {
 public:
  enum class Keeps {
    /// Keeps the newest points, one for each second. A key is no longer followed once its last point is dropped.
    latest,
    /// Keeps the whole history, and doubles the length of a point whenever there are too many.
    all,
  };
  static constexpr std::size_t most_keys = 6;
  static constexpr std::size_t most_points = 240;

  explicit Trend(Keeps keeps) : keeps_(keeps), step_(keeps == Keeps::latest ? 1000 : 1) {}

  /// A result without a value is counted, but not sampled.
  void add(Time time, std::string_view key, std::optional<std::string_view> value);

  [[nodiscard]] TrendReport report(const std::string& topic) const;

 private:
  struct Point {
    std::uint64_t count = 0;
    std::array<std::optional<std::string>, most_keys> values;
  };
  struct Followed {
    std::string key;
    std::int64_t newest = 0;
  };

  void make_room();

  Keeps keeps_;
  std::int64_t step_;
  /// Indexed by each point's start time.
  std::map<std::int64_t, Point> points_;
  /// The point of the latest result, and its start time.
  Point* current_ = nullptr;
  std::int64_t start_ = 0;
  std::array<std::optional<Followed>, most_keys> followed_;
};

}  // namespace millrace::detail
