#include "recovery.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <random>
#include <set>
#include <sstream>

#include <fmt/ranges.h>
#include <unistd.h>

#include "../compare/measurements.hpp"
#include "application.hpp"
#include "targets.hpp"

namespace compare {
namespace {

using namespace std::chrono_literals;

struct Recoveries {
  std::vector<double> crash_seconds;
  double restore_seconds = 0;
  /// The remaining figures are measured only for millrace.
  std::int64_t changelog_records = 0;
  std::int64_t failover_records = 0;
  double failover_seconds = 0;

  [[nodiscard]] double median_crash() const { return median(crash_seconds); }
};

// Adds up the numbers in the log lines "restored N records from ...".
std::int64_t records_restored(const Process& worker) {
  std::istringstream log(worker.log());
  std::int64_t sum = 0;
  for (std::string word; log >> word;) {
    if (word == "restored" && log >> word) sum += std::strtoll(word.c_str(), nullptr, 10);
  }
  return sum;
}

// Counts the tasks that the worker has logged as running, and has not since handed over or lost.
std::size_t tasks_owned(const Process& worker) {
  std::istringstream log(worker.log());
  std::set<std::string> owned;
  for (std::string word, name, is, what; log >> word;) {
    if (word != "task" || !(log >> name >> is >> what) || is != "is") continue;
    if (what == "running") owned.insert(name);
    if (what == "handed" || what.starts_with("lost")) owned.erase(name);
  }
  return owned.size();
}

std::vector<std::string> command_of(const Setup& setup, const std::string& engine) {
  if (engine == millrace) return {setup.programs / "yardstick", "run", "--custom-partitioner", "--job", "running"};
  auto command = setup.kafka_streams_command;
  // The comparison's heap is too small for so many keys. This option goes after the JVM's others, so that it overrides
  // them.
  command.insert(std::ranges::find(command, "-cp"), "-Xmx2g");
  command.insert(command.end(), {"--job", "running", "--warm-up", "0ms"});
  return command;
}

class RecoveryTrial {
 public:
  RecoveryTrial(const Setup& setup, const RecoveryOptions& options, const std::string& engine)
      : options_(options),
        engine_(engine),
        app_(setup, fmt::format("recovery-{}-{}", getpid(), engine), command_of(setup, engine), partitions,
             {.customers = options.keys, .window = 24h, .final = false}) {}

  Recoveries run() {
    fill();
    for (int kill = 0; kill < options_.kills; ++kill) crash();
    restore();
    if (engine_ == millrace) fail_over();
    app_.finish();
    say("every result equals the model");
    return measured_;
  }

 private:
  void say(const std::string& what) const { fmt::print(stderr, "{:<13}  {}\n", engine_, what); }

  void fill() {
    const auto began = Clock::now();
    Process& filler = app_.start_for_bulk();
    for (std::size_t customer = 0; customer < options_.keys; ++customer) app_.order(customer);
    app_.await_results();
    app_.stop(filler);
    say(fmt::format("has {} keys after {:.1f} s", options_.keys, Seconds(Clock::now() - began).count()));
    worker_ = &app_.start();
    seconds_until_results(began, partitions);
  }

  void crash() {
    send_orders_for(Seconds(options_.seconds_between_kills));
    const auto killed = Clock::now();
    app_.kill(*worker_);
    worker_ = &app_.start();
    measured_.crash_seconds.push_back(seconds_until_results(killed, 1));
    say(fmt::format("gave a result {:.2f} s after kill -9", measured_.crash_seconds.back()));
    app_.await_results();
  }

  void restore() {
    app_.stop(*worker_);
    std::filesystem::remove_all(app_.state_directory());
    const auto began = Clock::now();
    worker_ = &app_.start();
    measured_.restore_seconds = seconds_until_results(began, partitions);
    say(fmt::format("restored onto an empty disk in {:.2f} s", measured_.restore_seconds));
    app_.await_results();
    if (engine_ != millrace) return;
    measured_.changelog_records = records_restored(*worker_);
    if (std::cmp_less(measured_.changelog_records, options_.keys)) worker_->fail("logged too short a restore");
  }

  void fail_over() {
    app_.stop(*worker_);
    std::array<Process*, 3> workers{};
    for (int disk = 0; Process*& worker : workers) worker = &app_.start(disk++, {"--standby"});
    app_.await("three workers shared the tasks", [&] {
      app_.read_results();
      std::size_t owned = 0;
      for (const Process* worker : workers) owned += tasks_owned(*worker);
      return owned == partitions && std::ranges::all_of(workers, [](auto* each) { return tasks_owned(*each) > 0; });
    });
    send_orders_for(Seconds(options_.seconds_between_kills));

    std::ranges::sort(workers, {}, [](const Process* worker) { return tasks_owned(*worker); });
    const auto read_by_survivors = [&] { return records_restored(*workers[0]) + records_restored(*workers[1]); };
    const std::int64_t before = read_by_survivors();
    const auto killed = Clock::now();
    app_.kill(*workers[2]);
    measured_.failover_seconds = seconds_until_results(killed, partitions);
    measured_.failover_records = read_by_survivors() - before;
    say(fmt::format("failed over in {:.2f} s", measured_.failover_seconds));
  }

  // Sends orders of random customers at the steady rate and checks the results, until `done` returns true.
  void send_orders(const std::string& what, const std::function<bool()>& done,
                   const std::function<void(std::size_t)>& seen = {}) {
    const auto began = Clock::now();
    std::int64_t sent = 0;
    app_.await(what, [&] {
      const double due = Seconds(Clock::now() - began).count() * options_.orders_per_second;
      for (; sent < std::llround(std::ceil(due)); ++sent) app_.order(random_() % options_.keys);
      app_.read_results(seen);
      return done();
    });
  }

  // Sends orders for at least this long, and until the results are less than half a second behind. Otherwise a backlog
  // would be timed as part of the recovery.
  void send_orders_for(Seconds time) {
    send_orders("the next kill", [&, end = Clock::now() + time] {
      if (Clock::now() > end + 1min) throw std::runtime_error(engine_ + " cannot keep up; lower --rate");
      return Clock::now() >= end && app_.model().outstanding() < options_.orders_per_second / 2;
    });
  }

  // Returns the time from `since` until new results have arrived for this many input partitions. The old worker has
  // already stopped, so any result beyond the current end of the topic comes from another worker.
  double seconds_until_results(Clock::time_point since, std::size_t partitions_wanted) {
    app_.mark_results();
    std::set<int> answered;
    send_orders(
        "it gave new results", [&] { return answered.size() >= partitions_wanted; },
        [&](std::size_t customer) { answered.insert(app_.partition_of(customer)); });
    return Seconds(Clock::now() - since).count();
  }

  const RecoveryOptions& options_;
  std::string engine_;
  Application app_;
  std::mt19937_64 random_{options_.keys};
  Process* worker_ = nullptr;
  Recoveries measured_;
};

}  // namespace

std::string measure_recovery(const Setup& setup, const RecoveryOptions& options) {
  std::map<std::string, Recoveries> by_engine;
  for (const auto& engine : options.engines) by_engine[engine] = RecoveryTrial(setup, options, engine).run();

  constexpr std::string_view row = "| {:<13} | {:>38} | {:>24} |\n";
  auto report = fmt::format("{} keys, {} orders a second.\n\n", options.keys, options.orders_per_second) +
                fmt::format(row, "Engine", "kill -9 to a result: median (each), s", "Onto an empty disk, s") +
                fmt::format("|{0:-<15}|{0:-<39}:|{0:-<25}:|\n", "");
  for (const auto& [engine, measured] : by_engine) {
    report += fmt::format(
        row, engine, fmt::format("{:.2f} ({:.2f})", measured.median_crash(), fmt::join(measured.crash_seconds, ", ")),
        fmt::format("{:.2f}", measured.restore_seconds));
  }
  if (!by_engine.contains(millrace)) return report;

  const Recoveries& ours = by_engine.at(millrace);
  report += fmt::format("\nA failover among three standby workers took {:.2f} s and restored {} of over {} records.\n",
                        ours.failover_seconds, ours.failover_records, ours.changelog_records);
  Targets targets;
  if (by_engine.contains(kafka_streams)) {
    const Recoveries& theirs = by_engine.at(kafka_streams);
    targets.at_least("kill -9 to a result, Kafka Streams / millrace", theirs.median_crash() / ours.median_crash(), 10);
    targets.at_least("restore, Kafka Streams / millrace", theirs.restore_seconds / ours.restore_seconds, 2);
  }
  targets.at_most("failover: percent of the changelog read",
                  100.0 * static_cast<double>(ours.failover_records) / static_cast<double>(ours.changelog_records), 1);
  return report + targets.table();
}

}  // namespace compare
