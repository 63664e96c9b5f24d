#include "idle_cases.hpp"

#include <array>
#include <thread>

#include <fmt/chrono.h>
#include <unistd.h>

#include "broker_bytes.hpp"
#include "kafka.hpp"
#include "shaped_orders.hpp"
#include "trial.hpp"

namespace compare {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto timeout = 5min;

struct IdleCase {
  std::string_view name;
  int input_partitions = 0;
  int orders_per_second = 0;
  std::chrono::seconds idle_timeout = 5s;
  std::chrono::seconds window = 5s;
};

constexpr std::array all_idle_cases{IdleCase{"idle-128", 128}, IdleCase{"idle-512", 512},
                                    IdleCase{"trickle-128", 128, 10}};

// Each series has one figure per run.
struct IdleCosts {
  Series kilobytes_per_minute;
  Series percent_of_core;
  Series peak_megabytes;
  Series open_files;
  Series threads;
};

// Runs a new application on its own topics. Only the idle timeout can close its windows.
class IdleTrial {
 public:
  IdleTrial(const Setup& setup, const IdleCase& idle, const std::string& prefix)
      : setup_(setup),
        idle_(idle),
        id_(prefix + "-millrace"),
        source_(prefix + "-orders"),
        writer_(create_input(setup.brokers, source_, idle.input_partitions)) {}

  // Adds this run's figures to `costs`. Throws unless the results are exactly the model's.
  void run(std::chrono::seconds duration, IdleCosts& costs) {
    create_topic(setup_.brokers, sink_);
    write_orders(shape(4L * idle_.input_partitions, window_start() - idle_.window, idle_.window), [] {});
    auto command = setup_.default_command(job_named("rekeyed"), id_);
    command.insert(command.end(),
                   {"--source", source_, "--sink", sink_, "--window", fmt::format("tumbling:{}", idle_.window),
                    "--idle-timeout", fmt::to_string(idle_.idle_timeout)});
    Process worker(command, setup_.directory / id_, setup_.core);
    await_results(setup_, sink_, worker, check(), timeout);

    // The pause keeps the end of the start-up out of the measurement. In a trickle case, the first order is due a
    // second after its window starts.
    const Time next_window = window_start() + idle_.window;
    std::this_thread::sleep_until(next_window + (idle_.orders_per_second > 0 ? 1s : idle_.window));
    measure(worker, next_window, duration, costs);

    await_results(setup_, sink_, worker, check(), timeout);
    worker.stop();
    check_whole_topic(setup_, sink_, check());
    std::filesystem::remove_all(setup_.state_of(id_));
  }

 private:
  void measure(Process& worker, Time first_time, std::chrono::seconds duration, IdleCosts& costs) {
    BrokerBytes written(setup_.broker_pid, id_, BrokerBytes::Coordinators::counted);
    const std::uintmax_t bytes_before = written.count();
    const auto cpu_before = worker.cpu_time();
    const Clock::time_point start = Clock::now();
    Clock::time_point due = start;
    const auto wait = [&](Clock::duration step) {
      std::this_thread::sleep_until(due += step);
      worker.require_running();
      written.follow();
    };
    if (idle_.orders_per_second > 0) {
      write_orders(shape(idle_.orders_per_second * duration.count(), first_time, duration),
                   [&] { wait(1000ms / idle_.orders_per_second); });
    }
    while (due < start + duration) wait(100ms);

    const std::chrono::duration<double> elapsed = Clock::now() - start;
    costs.percent_of_core.push_back(100 * ((worker.cpu_time() - cpu_before) / elapsed));
    costs.kilobytes_per_minute.push_back(static_cast<double>(written.count() - bytes_before) / 1e3 / (elapsed / 1min));
    costs.peak_megabytes.push_back(static_cast<double>(worker.peak_bytes()) / 1e6);
    costs.open_files.push_back(static_cast<double>(worker.open_files()));
    costs.threads.push_back(static_cast<double>(worker.threads()));
  }

  // These orders must fall in later windows than all earlier orders.
  void write_orders(const Shape& orders, const std::function<void()>& after_each) {
    generate(
        orders,
        [&](const std::string& customer, const std::string& json, Time time) {
          writer_.write(customer, json, time.time_since_epoch().count());
          after_each();
        },
        [&](std::string_view key, std::string_view value) { expected_.add(key, value); });
    writer_.finish();
  }

  [[nodiscard]] Shape shape(std::int64_t events, Time start, std::chrono::seconds duration) const {
    return {.events = events, .duration = duration, .window = idle_.window, .start = start};
  }

  // Returns the start of the window that contains the current wall-clock time.
  [[nodiscard]] Time window_start() const {
    const Time now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
    return now - now.time_since_epoch() % idle_.window;
  }

  [[nodiscard]] Check check() const { return {expected_, Check::Kind::every_record}; }

  const Setup& setup_;
  IdleCase idle_;
  std::string id_;
  std::string source_;
  std::string sink_ = id_ + "-results";
  Writer writer_;
  Results expected_;
};

}  // namespace

std::vector<std::string> idle_case_names() {
  std::vector<std::string> names;
  names.reserve(all_idle_cases.size());
  for (const IdleCase& idle : all_idle_cases) names.emplace_back(idle.name);
  return names;
}

void run_idle_cases(const HardOptions& options) {
  if (std::ranges::none_of(all_idle_cases, [&](const IdleCase& idle) { return options.has(idle.name); })) return;
  options.print(
      "\n| Case | Partitions | Events a second | kB written a minute | % of a core | Peak MB | Open files | Threads |\n"
      "|---|--:|--:|--:|--:|--:|--:|--:|\n");
  for (IdleCase idle : all_idle_cases) {
    if (!options.has(idle.name)) continue;
    if (options.check_only) {
      idle.input_partitions /= 16;
      idle.idle_timeout = 2s;
      idle.window = 1s;
    }
    IdleCosts costs;
    for (int run = 0; run < options.runs; ++run) {
      IdleTrial(options.setup, idle, fmt::format("hard-{}-{}-{:03}", getpid(), idle.name, run))
          .run(options.idle_time, costs);
    }
    options.print(fmt::format("| {} | {} | {} | {} | {} | {} | {} | {} |\n", idle.name, idle.input_partitions,
                              idle.orders_per_second, median_and_range(costs.kilobytes_per_minute, 0),
                              median_and_range(costs.percent_of_core, 2), median_and_range(costs.peak_megabytes, 0),
                              median_and_range(costs.open_files, 0), median_and_range(costs.threads, 0)));
    options.note_checked(idle.name);
  }
}

}  // namespace compare
