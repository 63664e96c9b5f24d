#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <millrace/engine/metrics/report.hpp>

namespace millrace::detail {

/// A sample of a topic's results by event time, in bounded memory: how many there were, and the values of the first few
/// keys that it has met.
class Trend {
 public:
  enum class Keeps {
    /// The newest points, a second apart at least. A key makes way for another once its last point has gone.
    latest,
    /// All of time, in ever longer steps.
    all,
  };
  static constexpr std::size_t most_keys = 6;
  static constexpr std::size_t most_points = 240;

  explicit Trend(Keeps keeps) : keeps_(keeps), step_(keeps == Keeps::latest ? 1000 : 1) {}

  /// A null value is only counted.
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
  /// By their starts.
  std::map<std::int64_t, Point> points_;
  /// The one that was last added to, and its start.
  Point* current_ = nullptr;
  std::int64_t start_ = 0;
  std::array<std::optional<Followed>, most_keys> followed_;
};

}  // namespace millrace::detail
