#pragma once

#include <map>
#include <set>
#include <string>

#include "jobs.hpp"
#include "nexmark_events.hpp"
#include "orders.hpp"

namespace compare {

/// A job whose input is on the broker, with its expected results.
struct Workload {
  const Job& job;
  /// The flags that tell an engine its topics.
  std::vector<std::string> topics;
  std::int64_t events = 0;
  Results expected;
  /// The checksum that the bare loop should print.
  std::size_t checksum = 0;
};

/// Produces each input when a job first needs it.
class Workloads {
 public:
  /// The topics' names start with `prefix`. `events` is roughly the number of events that each job reads.
  Workloads(std::string brokers, std::string prefix, std::int64_t events, std::uint64_t seed)
      : brokers_(std::move(brokers)), prefix_(std::move(prefix)), events_(events), seed_(seed) {}

  [[nodiscard]] Workload of(const Job& job);

 private:
  [[nodiscard]] Workload of_orders(const Job& job);
  [[nodiscard]] Workload of_nexmark(const Job& job);

  std::string brokers_;
  std::string prefix_;
  std::int64_t events_;
  std::uint64_t seed_;
  std::map<std::pair<Job::Input, std::int64_t>, Input> orders_;
  std::set<std::string> nexmark_topics_;
};

}  // namespace compare
