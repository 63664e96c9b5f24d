#include "measurements.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "jobs.hpp"

namespace compare {

Series figures(const Runs& runs, double Cost::* figure) {
  Series values;
  for (const Cost& cost : runs) values.push_back(cost.*figure);
  return values;
}

Series ratios(const Series& over, const Series& under) {
  Series values(std::min(over.size(), under.size()));
  for (std::size_t run = 0; run < values.size(); ++run) values[run] = over[run] / under[run];
  return values;
}

double median(Series values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::string median_and_range(const Series& values, int decimals) {
  auto text = fmt::format("{:.{}f}", median(values), decimals);
  if (values.size() == 1) return text;
  const auto [least, most] = std::ranges::minmax(values);
  return fmt::format("{0} ({1:.{3}f} to {2:.{3}f})", text, least, most, decimals);
}

Runs Measurements::of(std::string_view job, std::string_view engine) const {
  const auto found = by_job_and_engine.find({std::string(job), std::string(engine)});
  return found == by_job_and_engine.end() ? Runs() : found->second;
}

Series Measurements::lead(std::string_view job, std::string_view peer) const {
  const auto cpu = [&](std::string_view engine) { return figures(of(job, engine), &Cost::nanoseconds_per_event); };
  Series theirs = cpu(peer);
  if (const Series other = cpu(flink_rocksdb); peer == flink && !other.empty()) {
    if (theirs.empty() || median(other) < median(theirs)) theirs = other;
  }
  return ratios(theirs, cpu(millrace));
}

Series Measurements::nexmark_lead(std::string_view peer, bool in_sql) const {
  Series product;
  double count = 0;
  for (const Job& job : all_jobs) {
    if (!job.is_nexmark() || job.is_sql() != in_sql || !job.runs_in(peer)) continue;
    const Series leads = lead(job.name, peer);
    if (leads.empty()) return {};
    product.resize(leads.size(), 1);
    std::ranges::transform(product, leads, product.begin(), std::multiplies());
    ++count;
  }
  for (double& mean : product) mean = std::pow(mean, 1 / count);
  return product;
}

}  // namespace compare
