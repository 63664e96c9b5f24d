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
/// Divides the figures run by run. The trials of one run are close in time, so they see much the same noise. The result
/// is empty if either series is empty.
Series ratios(const Series& over, const Series& under);
double median(Series values);
std::string median_and_range(const Series& values, int decimals);

struct Measurements {
  /// Returns the runs of a job in an engine, or none if that pair was not measured.
  [[nodiscard]] Runs of(std::string_view job, std::string_view engine) const;
  /// Returns the peer's CPU time divided by millrace's. For Flink, the faster of its two state backends counts.
  [[nodiscard]] Series lead(std::string_view job, std::string_view peer) const;
  /// Returns the geometric mean of `lead` over the Nexmark queries that the peer implements, either in SQL or in code.
  /// The result is empty unless all of them were measured.
  [[nodiscard]] Series nexmark_lead(std::string_view peer, bool in_sql = false) const;

  std::map<std::pair<std::string, std::string>, Runs> by_job_and_engine;
  Runs shorter_input;  ///< millrace's runs of the keyed job, on the shorter of two inputs.
  Runs longer_input;   ///< Its runs on the input with ten times as many events.
};

}  // namespace compare
