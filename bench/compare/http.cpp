// Measures a worker's key lookups, and what it costs the worker to be monitored. docs/benchmark-method.md has the
// method.
#include <algorithm>
#include <atomic>
#include <csignal>
#include <future>
#include <list>
#include <stdexcept>
#include <thread>
#include <utility>

#include <boost/scope/scope_exit.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include "command_line.hpp"
#include "kafka.hpp"
#include "process.hpp"
#include "trial.hpp"
#include "web_client.hpp"

namespace compare {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

constexpr int customers = 10'000;
constexpr int connections = 16;

struct HttpOptions {
  std::int64_t events = 5'000'000;
  int runs = 21;
  double seconds = 2;
};

struct Load {
  double per_second = 0;
  double slowest_ms = 0;
};

std::string customer(std::int64_t number) { return fmt::format("cust-{}", number % customers); }

// Sends requests in rounds, one on each connection. Throws unless each key lookup returns the windows of that key.
Load put_load(int port, bool keys, double seconds) {
  std::list<WebClient> clients;
  for (int count = 0; count < connections; ++count) clients.emplace_back(port);
  Load load;
  std::int64_t done = 0;
  const auto began = Steady::now();
  for (auto round = began; round - began < seconds * 1s; done += connections) {
    for (std::int64_t number = done; WebClient& client : clients)
      client.ask(keys ? "/stores/totals/keys/" + customer(7919 * number++) : "/healthz");
    for (std::int64_t number = done; WebClient& client : clients) {
      const std::string& answer = client.answer();
      const bool right =
          !keys || answer.find(R"("windows":[{"key":")" + customer(7919 * number++) + '"') != std::string::npos;
      if (!is_ok(answer) || !right) throw std::runtime_error("a wrong answer: " + answer);
    }
    const auto previous = std::exchange(round, Steady::now());
    load.slowest_ms = std::max(load.slowest_ms, std::chrono::duration<double, std::milli>(round - previous).count());
  }
  load.per_second = static_cast<double>(done) / std::chrono::duration<double>(Steady::now() - began).count();
  return load;
}

// Writes 10,000 orders a second, so that each customer has an open window.
void feed(Writer& writer, const std::atomic<bool>& enough) {
  const auto now = [] { return std::chrono::system_clock::now().time_since_epoch() / 1ms; };
  std::string json;
  const std::int64_t start = now() - 1000;
  for (std::int64_t number = 0; !enough; ++number) {
    if (start + number / 10 > now()) std::this_thread::sleep_for(5ms);
    format_order(number, customer(number), Time((start + number / 10) * 1ms), 100, json);
    writer.write(customer(number), json, start + number / 10);
  }
  writer.finish();
}

void await_every_key(Process& worker, int port) {
  while (worker.log().find("is running as worker") == std::string::npos) {
    worker.require_running();
    std::this_thread::sleep_for(20ms);
  }
  WebClient client(port);
  for (int number = 0; number < customers; ++number) {
    while (!is_ok(client.get("/stores/totals/keys/" + customer(number)))) std::this_thread::sleep_for(20ms);
  }
}

void measure_lookups(Setup setup, const HttpOptions& options, const std::string& id) {
  setup.commit_interval = 100ms;
  const int port = unused_port();
  Writer writer = create_input(setup.brokers, id);
  create_topic(setup.brokers, id + "-results");
  auto command = setup.command(job_named("keyed"), millrace, id);
  command.insert(command.end(),
                 {"--source", id, "--sink", id + "-results", "--http", fmt::format("127.0.0.1:{}", port)});
  Process worker(command, setup.directory / id, setup.core);
  std::atomic<bool> enough = false;
  auto feeding = std::async(std::launch::async, [&] { feed(writer, enough); });
  const boost::scope::scope_exit ending([&] { enough = true; });
  await_every_key(worker, port);

  Series health;
  Series keys;
  Series slowest;
  for (int run = 0; run < options.runs; ++run) {
    health.push_back(put_load(port, false, options.seconds).per_second);
    keys.push_back(put_load(port, true, options.seconds).per_second);
    // Freezing the broker makes the current or next commit last for a second.
    ::kill(setup.broker_pid, SIGSTOP);
    const boost::scope::scope_exit thaw([&] { ::kill(setup.broker_pid, SIGCONT); });
    slowest.push_back(put_load(port, true, 1).slowest_ms);
  }
  enough = true;
  feeding.get();
  worker.stop();
  fmt::print("| /healthz, a second | {} |\n| Key lookups, a second | {} |\n| Their ratio | {} |\n",
             median_and_range(health, 0), median_and_range(keys, 0), median_and_range(ratios(keys, health), 2));
  fmt::print("| The slowest lookup while the broker is frozen for 1,000 ms, in ms | {} |\n",
             median_and_range(slowest, 1));
}

// Fetches the overview and the metrics every two seconds, as an open status page and Prometheus would. Returns how many
// times both were served.
int watch(int port, const std::atomic<bool>& enough) {
  int looks = 0;
  while (!enough) {
    try {
      WebClient client(port);
      looks += is_ok(client.get("/overview")) && is_ok(client.get("/metrics")) ? 1 : 0;
      std::this_thread::sleep_for(2s);
    } catch (const std::runtime_error&) {
      std::this_thread::sleep_for(100ms);
    }
  }
  return looks;
}

double watched_cost(Setup setup, const Workload& workload, const std::string& id) {
  const int port = unused_port();
  setup.own_flags = {"--http", fmt::format("127.0.0.1:{}", port)};
  std::atomic<bool> enough = false;
  auto looks = std::async(std::launch::async, [&] { return watch(port, enough); });
  const boost::scope::scope_exit ending([&] { enough = true; });
  const Cost cost = run_trial(setup, workload, millrace, id);
  enough = true;
  if (looks.get() == 0) throw std::runtime_error("the worker has served no page");
  return cost.nanoseconds_per_event;
}

void measure_watching(const Setup& setup, const HttpOptions& options, const std::string& id) {
  const Workload workload = Workloads(setup.brokers, id, options.events, 1).of(job_named("keyed"));
  Series plain;
  Series watched;
  for (int turn = 0; turn < 2 * options.runs; ++turn) {
    const std::string name = fmt::format("{}-{}", id, turn);
    if (turn % 4 == 0 || turn % 4 == 3) {
      plain.push_back(run_trial(setup, workload, millrace, name).nanoseconds_per_event);
    } else {
      watched.push_back(watched_cost(setup, workload, name));
    }
  }
  fmt::print(
      "| The yardstick job, ns an event | {} |\n| The same with a page and metrics | {} |\n| Their ratio | {} |\n",
      median_and_range(plain, 0), median_and_range(watched, 0), median_and_range(ratios(watched, plain), 3));
}

void run(CommandLine& command_line) {
  Setup setup{.commit_interval = 10s};
  HttpOptions options;
  bool check_only = false;
  command_line.add_option("--events", &options.events, "Of the yardstick job").in_range(10'000, 100'000'000);
  command_line.add_runs(options.runs);
  command_line.add_modes(check_only);
  command_line.add_setup(setup);
  command_line.parse();
  setup.prepare(!check_only);
  if (check_only) {
    options = {.events = 20'000, .runs = 1, .seconds = 0.2};
    setup.commit_interval = 1s;
  }
  fmt::print("| Measure | Median (range) |\n|---|--:|\n");
  measure_lookups(setup, options, fmt::format("http-{}-keys", getpid()));
  measure_watching(setup, options, fmt::format("http-{}", getpid()));
}

}  // namespace
}  // namespace compare

int main(int argc, char** argv) {
  return compare::driver_main({.usage = "./run bench http",
                               .about = "Measures key lookups, and what a page and metrics cost a worker.",
                               .run = compare::run},
                              argc, argv);
}
