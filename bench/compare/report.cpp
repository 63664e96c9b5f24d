#include "report.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace compare {
namespace {

using Figure = double Cost::*;
constexpr Figure cpu = &Cost::nanoseconds_per_event;
constexpr Figure memory = &Cost::peak_megabytes;

enum class Bound { at_least, at_most };

std::vector<double> figures(const Runs& runs, Figure figure) {
  std::vector<double> values;
  for (const auto& cost : runs) values.push_back(cost.*figure);
  return values;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::string median_and_range(const std::vector<double>& values, int decimals) {
  auto text = fmt::format("{:.{}f}", median(values), decimals);
  if (values.size() == 1) return text;
  const auto [least, most] = std::ranges::minmax(values);
  return fmt::format("{0} ({1:.{3}f} to {2:.{3}f})", text, least, most, decimals);
}

// Ratios are taken within a run, whose trials are close in time and so meet much the same noise.
std::string target_row(const std::string& name, Figure figure, const Runs& over, const Runs& under, Bound bound,
                       double limit) {
  if (over.empty() || under.empty()) return {};
  auto ratios = figures(over, figure);
  for (std::size_t run = 0; run < ratios.size(); ++run) ratios[run] /= under.at(run).*figure;
  const bool held = bound == Bound::at_least ? median(ratios) >= limit : median(ratios) <= limit;
  return fmt::format("| {:<46} | {:>22} | {:<8} {:<4} | {:<7} |\n", name, median_and_range(ratios, 2),
                     bound == Bound::at_least ? "at least" : "at most", limit, held ? "held" : "missed");
}

std::string cost_table(Measurements& measurements) {
  constexpr std::string_view row = "| {:<8} | {:<13} | {:>22} | {:>20} |\n";
  auto table = fmt::format(row, "Job", "Engine", "CPU ns per event", "Peak MB");
  table += fmt::format("|{0:-<10}|{0:-<15}|{0:-<23}:|{0:-<21}:|\n", "");
  for (const auto* job : all_jobs) {
    for (const auto& [engine, runs] : measurements.by_job_and_engine[job]) {
      table += fmt::format(row, job, engine, median_and_range(figures(runs, cpu), 0),
                           median_and_range(figures(runs, memory), 0));
    }
  }
  return table;
}

std::string target_table(Measurements& measurements) {
  auto& jobs = measurements.by_job_and_engine;
  std::string rows;
  for (const auto& [job, times] :
       {std::pair{keyed, 4.5}, {rekeyed, 6.0}, {hopping, 15.0}, {enriched, 3.0}, {paid, 3.0}}) {
    rows += target_row(fmt::format("{}: CPU, Kafka Streams / millrace", job), cpu, jobs[job][kafka_streams],
                       jobs[job][millrace], Bound::at_least, times);
  }
  rows += target_row("keyed: CPU, millrace / bare loop", cpu, jobs[keyed][millrace], jobs[keyed][bare_loop],
                     Bound::at_most, 1.5);
  for (const auto* job : {keyed, rekeyed, hopping}) {
    rows += target_row(fmt::format("{}: memory, millrace / Kafka Streams", job), memory, jobs[job][millrace],
                       jobs[job][kafka_streams], Bound::at_most, 0.25);
  }
  rows += target_row("keyed: millrace's memory, ten times the input", memory, measurements.longer_input,
                     measurements.shorter_input, Bound::at_most, 1.2);
  if (rows.empty()) return {};
  return fmt::format("\n| {:<46} | {:>22} | {:<13} | {:<7} |\n", "Ratio", "Measured", "Target", "Verdict") +
         fmt::format("|{0:-<48}|{0:-<23}:|{0:-<15}|{0:-<9}|\n", "") + rows;
}

}  // namespace

std::string report(Measurements measurements) {
  const auto costs = cost_table(measurements);
  return costs + target_table(measurements);
}

}  // namespace compare
