#include <algorithm>
#include <ctime>
#include <map>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <pthread.h>
#include <sys/resource.h>

#include <millrace/app/commands/commands.hpp>
#include <millrace/app/replay/replay.hpp>
#include <millrace/core/thread_progress.hpp>

namespace millrace::detail {
namespace {

// With fewer samples, an operator's share of 10% could be wrong by more than one percentage point.
constexpr std::uint64_t enough_samples = 1000;
constexpr std::chrono::microseconds sample_interval{250};

using CpuSeconds = std::chrono::duration<double>;

CpuSeconds cpu_time(clockid_t clock) {
  timespec used{};
  ::clock_gettime(clock, &used);
  return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
}

clockid_t own_cpu_clock() {
  clockid_t clock{};
  ::pthread_getcpuclockid(::pthread_self(), &clock);
  return clock;
}

struct CpuProfile {
  // The CPU time of each operator, by the address of its label. The time outside operators is under null.
  std::map<const char*, CpuSeconds> by_label;
  CpuSeconds other_threads{};
  // Counts only the samples before which the thread had been working.
  std::uint64_t samples = 0;
};

// Timing every call of an operator would cost more than many operators do. So the profiler samples instead: a second
// thread reads the `ThreadProgress` of the thread that constructed the profiler, and notes which operator is running.
class Profiler {
 public:
  Profiler() : sampler_([this, watched = &thread_progress](const std::stop_token& stop) { sample(stop, *watched); }) {}

  // Call this once, on the thread that constructed the profiler.
  [[nodiscard]] CpuProfile stop() {
    sampler_.request_stop();
    sampler_.join();
    const CpuSeconds own = cpu_time(thread_clock_) - thread_before_;
    const CpuSeconds process = cpu_time(CLOCK_PROCESS_CPUTIME_ID) - process_before_;
    profile_.other_threads = std::max(CpuSeconds(), process - own - sampling_);
    return profile_;
  }

 private:
  // Each sample is weighted by the CPU time used since the previous sample, so an operator is not charged for waiting.
  void sample(const std::stop_token& stop, const ThreadProgress& watched) {
    CpuSeconds last = thread_before_;
    for (bool stopping = false; !stopping;) {
      std::this_thread::sleep_for(sample_interval);
      stopping = stop.stop_requested();
      const char* const label = watched.node.get();
      const CpuSeconds now = cpu_time(thread_clock_);
      profile_.samples += now > last ? 1 : 0;
      profile_.by_label[label] += now - std::exchange(last, now);
    }
    sampling_ = cpu_time(CLOCK_THREAD_CPUTIME_ID);
  }

  clockid_t thread_clock_ = own_cpu_clock();
  CpuSeconds process_before_ = cpu_time(CLOCK_PROCESS_CPUTIME_ID);
  CpuSeconds thread_before_ = cpu_time(thread_clock_);
  CpuSeconds sampling_{};
  CpuProfile profile_;
  std::jthread sampler_;
};

std::string tabulate(const Plan& plan, CpuProfile profile, std::uint64_t events) {
  const auto take = [&](const char* label) { return std::exchange(profile.by_label[label], {}); };
  std::vector<std::pair<std::string, CpuSeconds>> rows;
  const std::vector<Node>& nodes = plan.graph().nodes;
  rows.reserve(nodes.size());
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    rows.emplace_back(fmt::format("{:>2}  {}", node, nodes[node].label), take(nodes[node].label.c_str()));
  }
  rows.emplace_back("    scheduling, and writing state to disk", take(nullptr));
  rows.emplace_back("    other threads: Kafka's client and RocksDB", profile.other_threads);

  CpuSeconds total{};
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
  const CpuProfile profile = profiler.stop();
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
