#include "report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "jobs.hpp"

namespace compare {
namespace {

constexpr auto cpu = &Cost::nanoseconds_per_event;
constexpr auto memory = &Cost::peak_megabytes;

enum class Bound { at_least, at_most };

std::string target_row(const std::string& name, const Series& measured, Bound bound, double limit) {
  if (measured.empty()) return {};
  const bool held = bound == Bound::at_least ? median(measured) >= limit : median(measured) <= limit;
  return fmt::format("| {:<46} | {:>22} | {:<8} {:<4} | {:<7} |\n", name, median_and_range(measured, 2),
                     bound == Bound::at_least ? "at least" : "at most", limit, held ? "held" : "missed");
}

std::string cost_table(const Measurements& measured) {
  constexpr std::string_view row = "| {:<8} | {:<13} | {:>22} | {:>22} | {:>19} | {:>13} |\n";
  auto table = fmt::format(row, "Job", "Engine", "CPU ns per event", "Wall s", "Peak MB", "MB to broker");
  table += fmt::format("|{0:-<10}|{0:-<15}|{0:-<23}:|{0:-<23}:|{0:-<20}:|{0:-<14}:|\n", "");
  for (const Job& job : all_jobs) {
    for (const char* engine : all_engines) {
      const Runs runs = measured.of(job.name, engine);
      if (runs.empty()) continue;
      table += fmt::format(row, job.name, engine, median_and_range(figures(runs, cpu), 0),
                           median_and_range(figures(runs, &Cost::wall_seconds), 1),
                           median_and_range(figures(runs, memory), 0),
                           fmt::format("{:.1f}", median(figures(runs, &Cost::written_megabytes))));
    }
  }
  return table;
}

// On a job without a target of its own, millrace should at least match the peer.
std::string lead_rows(const Measurements& measured, const char* peer, const char* name,
                      const std::map<std::string_view, double>& targets) {
  std::string rows;
  for (const Job& job : all_jobs) {
    rows += target_row(fmt::format("{}: CPU, {} / millrace", job.name, name), measured.lead(job.name, peer),
                       Bound::at_least, targets.contains(job.name) ? targets.at(job.name) : 1);
  }
  return rows + target_row(fmt::format("shared queries' mean: {} / millrace", name), measured.nexmark_lead(peer),
                           Bound::at_least, targets.at("nexmark"));
}

// Encryption costs both engines about the same for each byte, and frequent commits cost Kafka Streams more.
double keyed_target(const Setup& setup) {
  if (setup.secure) return 10;
  return setup.commit_interval <= std::chrono::milliseconds(100) ? 15 : 12;
}

std::string target_table(const Measurements& measured, const Setup& setup) {
  const auto ours_over = [&](const char* job, const char* engine, double Cost::* figure) {
    return ratios(figures(measured.of(job, millrace), figure), figures(measured.of(job, engine), figure));
  };
  std::string rows = lead_rows(
      measured, kafka_streams, "Kafka Streams",
      {{"keyed", keyed_target(setup)}, {"rekeyed", 18}, {"hopping", 40}, {"enriched", 7}, {"paid", 7}, {"nexmark", 6}});
  rows += lead_rows(measured, flink, "Flink",
                    {{"keyed", 5},
                     {"hopping", 8},
                     {"top", 3},
                     {"trailing", 3},
                     {"trailing-sql", 3},
                     {"pattern", 3},
                     {"q1", 2.5},
                     {"q3", 2.5},
                     {"q4", 3},
                     {"q5", 4},
                     {"q7", 3},
                     {"q8", 4},
                     {"nexmark", 3.5}});
  rows += target_row("SQL queries' mean: Flink / millrace", measured.nexmark_lead(flink, true), Bound::at_least, 4);
  for (const Job& job : all_jobs) {
    if (!job.is_sql()) continue;
    rows += target_row(
        fmt::format("{}: CPU, SQL / the DSL", job.query()),
        ratios(figures(measured.of(job.name, millrace), cpu), figures(measured.of(job.query(), millrace), cpu)),
        Bound::at_most, 1.5);
  }
  rows += target_row("keyed: CPU, millrace / bare loop", ours_over("keyed", bare_loop, cpu), Bound::at_most, 0.6);
  for (const char* job : {"keyed", "rekeyed", "hopping"}) {
    rows += target_row(fmt::format("{}: memory, millrace / Kafka Streams", job), ours_over(job, kafka_streams, memory),
                       Bound::at_most, 0.25);
  }
  rows += target_row("keyed: millrace's memory, long / short input",
                     ratios(figures(measured.longer_input, memory), figures(measured.shorter_input, memory)),
                     Bound::at_most, 1.2);
  if (rows.empty()) return {};
  return fmt::format("\n| {:<46} | {:>22} | {:<13} | {:<7} |\n", "Ratio", "Measured", "Target", "Verdict") +
         fmt::format("|{0:-<48}|{0:-<23}:|{0:-<15}|{0:-<9}|\n", "") + rows;
}

}  // namespace

std::string report(const Measurements& measured, const Setup& setup) {
  return cost_table(measured) + target_table(measured, setup);
}

std::string to_json(const Measurements& measured) {
  std::vector<std::string> lines;
  for (const auto& [trial, runs] : measured.by_job_and_engine) {
    const auto all = [&](double Cost::* figure) {
      return fmt::format("[{:.1f}]", fmt::join(figures(runs, figure), ","));
    };
    lines.push_back(fmt::format(R"({{"job":"{}","engine":"{}","cpu_ns_per_event":{},"wall_seconds":{},)"
                                R"("peak_mb":{},"mb_to_broker":{}}})",
                                trial.first, trial.second, all(cpu), all(&Cost::wall_seconds), all(memory),
                                all(&Cost::written_megabytes)));
  }
  return fmt::format("[\n{}\n]", fmt::join(lines, ",\n"));
}

}  // namespace compare
