#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace compare {

struct Cost {
  double nanoseconds_per_event = 0;
  double peak_megabytes = 0;
  double wall_seconds = 0;
  double written_megabytes = 0;
};

/// One cost for each run, in the order of the runs.
using Runs = std::vector<Cost>;
/// One figure for each run.
using Series = std::vector<double>;

Series figures(const Runs& runs, double Cost::* figure);
/// Within each run, whose trials are close in time and so meet much the same noise. Empty if either side is.
Series ratios(const Series& over, const Series& under);
double median(Series values);
std::string median_and_range(const Series& values, int decimals);

struct Measurements {
  /// Empty if it was not measured.
  [[nodiscard]] Runs of(std::string_view job, std::string_view engine) const;
  /// How many times millrace's CPU the peer takes. Flink has its better back end.
  [[nodiscard]] Series lead(std::string_view job, std::string_view peer) const;
  /// The geometric mean of that over the Nexmark queries that the peers have. Empty unless all were measured.
  [[nodiscard]] Series nexmark_lead(std::string_view peer) const;

  std::map<std::pair<std::string, std::string>, Runs> by_job_and_engine;
  Runs shorter_input;  ///< millrace's, on the keyed job.
  Runs longer_input;   ///< The same on ten times as many events.
};

}  // namespace compare
