// Measures a worker on live input: its start, its latency and its cost when idle. docs/benchmark-method.md has the
// method.

#include <algorithm>
#include <charconv>
#include <future>
#include <map>
#include <thread>

#include <fmt/format.h>
#include <unistd.h>

#include "check.hpp"
#include "command_line.hpp"
#include "kafka.hpp"
#include "measurements.hpp"
#include "nexmark_model.hpp"
#include "process.hpp"
#include "trial.hpp"

namespace compare {
namespace {

using namespace std::chrono_literals;
using nexmark::Number;
using Clock = std::chrono::system_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

struct Options {
  std::vector<std::string> engines{millrace, kafka_streams};
  Number rate = 50'000;
  Number warm_up_seconds = 20;
  Number seconds = 30;
  Number idle_seconds = 10;
  int runs = 3;
};

struct Figures {
  Series start;
  Series p50;
  Series p99;
  Series idle;
};

double now() { return Milliseconds(Clock::now().time_since_epoch()).count(); }

Number time_in(std::string_view result) {
  constexpr std::string_view field = R"("time":)";
  Number time = 0;
  std::from_chars(result.data() + result.find(field) + field.size(), result.data() + result.size(), time);
  return time;
}

class Trial {
 public:
  Trial(const Setup& setup, const Options& options, std::string id)
      : setup_(setup), options_(options), id_(std::move(id)) {}

  void run(const std::string& engine, Figures& figures) {
    create_topic(setup_.brokers, id_ + "-bids");
    create_topic(setup_.brokers, id_ + "-results");
    Writer writer(make_config(setup_.brokers, {{"compression.type", "lz4"}, {"enable.idempotence", "true"}}),
                  id_ + "-bids");
    const nexmark::Bid first = events_.bid(0, static_cast<Number>(now()));
    writer.write(std::to_string(first.auction), first.json, first.time);
    writer.finish();
    reader_ = read_topic(setup_.brokers, id_ + "-results", 5ms);

    auto command = setup_.command(job_named("q1"), engine, id_);
    command.insert(command.end(), {"--source", id_, "--sink", id_ + "-results"});
    const double started = now();
    Process worker(command, setup_.directory / id_, setup_.core);
    if (value_of(*next_result(worker)) != converted(first)) worker.fail("gave a wrong first result");
    figures.start.push_back(now() - started);

    Series latencies = flow(writer, worker);
    std::ranges::sort(latencies);
    figures.p50.push_back(latencies.at(latencies.size() / 2));
    figures.p99.push_back(latencies.at(latencies.size() * 99 / 100));

    const std::chrono::seconds idle(options_.idle_seconds);
    std::this_thread::sleep_for(idle / 2);
    const auto used = worker.cpu_time();
    std::this_thread::sleep_for(idle);
    figures.idle.push_back(100 * (Milliseconds(worker.cpu_time() - used) / idle));
    worker.stop();
    expected_.add(std::to_string(first.auction), converted(first));
    check_whole_topic(setup_, id_ + "-results", Check(expected_, Check::Kind::every_record));
  }

 private:
  Message next_result(Process& worker) {
    for (const auto deadline = Clock::now() + 60s; Clock::now() < deadline;) {
      Message message(rd_kafka_consumer_poll(reader_.get(), 100));
      if (!message) worker.require_running();
      if (!message || message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) continue;
      require(message->err, "read the results");
      return message;
    }
    worker.fail("gave no result for a minute");
  }

  // Writes bids at the steady rate, checks the results and returns their latencies. A bid's time is the time at which
  // it is due, so a writer that falls behind adds to the latency instead of hiding it.
  Series flow(Writer& writer, Process& worker) {
    const Number count = options_.rate * (options_.warm_up_seconds + options_.seconds);
    const Number start = static_cast<Number>(now()) + 200 + count / 400;  // Allows time to compute the results.
    const auto bid_at = [&](Number place) { return events_.bid(place, start + place * 1000 / options_.rate); };
    for (Number place = 0; place < count; ++place) {
      const nexmark::Bid bid = bid_at(place);
      expected_.add(std::to_string(bid.auction), converted(bid));
    }
    Check check(expected_, Check::Kind::every_record);

    auto writing = std::async(std::launch::async, [&] {
      for (Number place = 0; place < count; ++place) {
        const nexmark::Bid bid = bid_at(place);
        std::this_thread::sleep_until(Clock::time_point(bid.time * 1ms));
        writer.write(std::to_string(bid.auction), bid.json, bid.time);
      }
      writer.finish();
    });
    Series latencies;
    while (!check.complete()) {
      const Message result = next_result(worker);
      check.take(key_of(*result), value_of(*result));
      const Number time = time_in(value_of(*result));
      if (time >= start + options_.warm_up_seconds * 1000) latencies.push_back(now() - static_cast<double>(time));
    }
    writing.get();
    return latencies;
  }

  const Setup& setup_;
  const Options& options_;
  std::string id_;
  nexmark::Events events_{1, 0};
  Client reader_;
  Results expected_;
};

void run(CommandLine& command_line) {
  Setup setup{.commit_interval = 100ms};
  Options options;
  bool check_only = false;
  command_line.add_option("--engines", &options.engines, "The engines to run")
      .comma_separated()
      .one_of(options.engines);
  command_line.add_option("--rate", &options.rate, "Bids a second").in_range(10, 1'000'000);
  command_line.add_option("--seconds", &options.seconds, "How long latency is measured").in_range(1, 600);
  command_line.add_option("--warm-up-seconds", &options.warm_up_seconds, "How long bids flow before that")
      .in_range(0, 600);
  command_line.add_runs(options.runs);
  command_line.add_modes(check_only);
  command_line.add_setup(setup);
  command_line.parse();
  setup.prepare(!check_only);
  if (check_only) {
    options = {
        .engines = options.engines, .rate = 1000, .warm_up_seconds = 0, .seconds = 1, .idle_seconds = 1, .runs = 1};
  }

  std::map<std::string, Figures> by_engine;
  for (int run = 0; run < options.runs; ++run) {
    for (const std::string& engine : options.engines) {
      fmt::print(stderr, "Live bids in {} ... ", engine);
      Trial(setup, options, fmt::format("live-{}-{}-{}", getpid(), engine, run)).run(engine, by_engine[engine]);
      fmt::print(stderr, "equals the model\n");
    }
  }
  if (check_only) return;
  fmt::print(
      "\n| Engine | Start to first result, ms | p50, ms | p99, ms | Idle, % of a core |\n|---|--:|--:|--:|--:|\n");
  for (const auto& [engine, figures] : by_engine) {
    fmt::print("| {} | {} | {} | {} | {} |\n", engine, median_and_range(figures.start, 0),
               median_and_range(figures.p50, 0), median_and_range(figures.p99, 0), median_and_range(figures.idle, 2));
  }
}

}  // namespace
}  // namespace compare

int main(int argc, char** argv) {
  return compare::driver_main({.usage = "./run bench live",
                               .about = "Times a worker's start and its results, and measures it when idle.",
                               .run = compare::run},
                              argc, argv);
}
