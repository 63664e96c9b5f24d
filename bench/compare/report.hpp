#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

namespace compare {

// The engines.
inline constexpr const char* millrace = "millrace";
inline constexpr const char* kafka_streams = "kafka-streams";
inline constexpr const char* bare_loop = "bare-loop";

// The jobs.
inline constexpr const char* keyed = "keyed";
inline constexpr const char* rekeyed = "rekeyed";
inline constexpr const char* hopping = "hopping";
inline constexpr const char* enriched = "enriched";
inline constexpr const char* paid = "paid";
inline constexpr std::array all_jobs{keyed, rekeyed, hopping, enriched, paid};

struct Cost {
  double nanoseconds_per_event = 0;
  double peak_megabytes = 0;
};

/// One cost for each run, in the order of the runs.
using Runs = std::vector<Cost>;

struct Measurements {
  std::map<std::string, std::map<std::string, Runs>> by_job_and_engine;
  Runs shorter_input;  ///< millrace's, on the keyed job.
  Runs longer_input;   ///< The same on ten times as many events.
};

/// Two Markdown tables: the costs, and every target for which both sides were measured.
std::string report(Measurements measurements);

}  // namespace compare
