#include <algorithm>

#include <fmt/format.h>
#include <sys/resource.h>

#include <millrace/app/commands/commands.hpp>
#include <millrace/app/commands/profiler.hpp>
#include <millrace/app/replay/replay.hpp>

namespace millrace::detail {
namespace {

// With fewer, a share of a tenth is off by more than a tenth of itself.
constexpr std::uint64_t enough_samples = 1000;

std::string tabulate(const Plan& plan, Profiler::Profile profile, std::uint64_t events) {
  const auto take = [&](const char* label) { return std::exchange(profile.by_label[label], {}); };
  std::vector<std::pair<std::string, Profiler::Seconds>> rows;
  const std::vector<Node>& nodes = plan.graph().nodes;
  rows.reserve(nodes.size());
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    rows.emplace_back(fmt::format("{:>2}  {}", node, nodes[node].label), take(nodes[node].label.c_str()));
  }
  rows.emplace_back("    scheduling, and writing state to disk", take(nullptr));
  rows.emplace_back("    other threads: Kafka's client and RocksDB", profile.other_threads);

  Profiler::Seconds total{};
  for (const auto& [name, cost] : rows) total += cost;
  rows.emplace_back("    in all", total);
  std::string table = "ns per event  share  operator\n";
  for (const auto& [name, cost] : rows) {
    table += fmt::format("{:>12.0f} {:>5.1f}%  {}\n", cost.count() * 1e9 / static_cast<double>(events),
                         100 * (cost / total), name);
  }
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  table += fmt::format("\n{:.0f} events per CPU-second, in at most {} MiB\n",
                       static_cast<double>(events) / total.count(), usage.ru_maxrss / 1024);
  if (profile.samples < enough_samples)
    table += "The run was too short for the shares to mean much: give it more input.\n";
  return table;
}

}  // namespace

int bench(const Plan& plan, const Settings& settings) {
  plan.check_sources(false);
  Replay session(plan, settings);
  Profiler profiler;
  const int signal = session.run(false);
  const Profiler::Profile profile = profiler.stop();
  if (signal != 0) log::tell("interrupted, so only a part of the input was measured\n");
  log::tell(session.summary());
  if (const Counters& counters = session.counters(); counters.read > counters.bad) {
    fmt::print("{}", tabulate(plan, profile, counters.read));
  } else if (signal == 0) {
    throw Error("the input has no good records, so there is nothing to measure");
  }
  return signal;
}

}  // namespace millrace::detail
