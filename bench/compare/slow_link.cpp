#include "slow_link.hpp"

#include <optional>
#include <stdexcept>
#include <thread>

#include <unistd.h>

#include "kafka.hpp"
#include "shaped_input.hpp"
#include "support/proxy.hpp"
#include "trial.hpp"

namespace compare {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Each series has one figure per run.
struct LinkTimes {
  Series first_result_seconds;
  Series last_result_seconds;
  Series round_trip_milliseconds;
};

// Times a small request twice a second. This shows whether the proxy adds more than its configured delay under the
// worker's load.
class RoundTrips {
 public:
  explicit RoundTrips(const std::string& brokers)
      : client_(make_client(RD_KAFKA_PRODUCER, make_config(brokers, {}))),
        thread_([this](const std::stop_token& stop) { keep_asking(stop); }) {}

  // Stops sending requests, and returns the median round trip in milliseconds.
  double finish() {
    thread_.request_stop();
    thread_.join();
    require(failure_, "reach the broker through the proxy");
    return median(milliseconds_);
  }

 private:
  void keep_asking(const std::stop_token& stop) {
    do {
      const Clock::time_point asked = Clock::now();
      const rd_kafka_metadata_t* answer = nullptr;
      failure_ = rd_kafka_metadata(client_.get(), 0, nullptr, &answer, 60'000);
      if (failure_ != RD_KAFKA_RESP_ERR_NO_ERROR) return;
      milliseconds_.push_back(std::chrono::duration<double, std::milli>(Clock::now() - asked).count());
      rd_kafka_metadata_destroy(answer);
      std::this_thread::sleep_until(asked + 500ms);
    } while (!stop.stop_requested());
  }

  Client client_;
  Series milliseconds_;
  rd_kafka_resp_err_t failure_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  std::jthread thread_;
};

// Adds one run's figures to `times`. Throws unless the results are exactly the model's.
void time_start(const Setup& setup, const Workload& workload, const std::string& id, LinkTimes& times) {
  const std::string sink = id + "-results";
  create_topic(setup.brokers, sink);
  Setup proxied = setup;
  proxied.brokers = loopback(setup.proxy_port);
  auto command = proxied.default_command(workload.job, id);
  command.insert(command.end(), workload.topics.begin(), workload.topics.end());
  command.insert(command.end(), {"--sink", sink});
  const Check check(workload.expected, Check::Kind::every_record);
  RoundTrips round_trips(proxied.brokers);

  const auto elapsed = [start = Clock::now()] { return std::chrono::duration<double>(Clock::now() - start).count(); };
  Process worker(command, setup.directory / id, setup.core);
  std::optional<double> first;
  double last = 0;
  await_results(setup, sink, worker, check, 15min, [&](std::int64_t results) {
    last = elapsed();
    if (results > 0 && !first) first = last;
  });
  times.first_result_seconds.push_back(first.value());
  times.last_result_seconds.push_back(last);
  times.round_trip_milliseconds.push_back(round_trips.finish());

  worker.stop();
  check_whole_topic(setup, sink, check);
  std::filesystem::remove_all(setup.state_of(id));
}

}  // namespace

void run_slow_link(const HardOptions& options) {
  if (!options.has(slow_link_name)) return;
  const Setup& setup = options.setup;
  if (setup.proxy_port == 0 || setup.proxied_port == 0) {
    throw std::runtime_error("slow-link needs a broker that advertises a proxy: start it with ./run bench hard");
  }
  const int partition_count = options.check_only ? 8 : 128;
  const auto delay = options.check_only ? 5ms : 50ms;
  const Shape shape{.events = options.check_only ? 1'000 : 100'000, .customers = 1'000};
  const std::string prefix = fmt::format("hard-{}-{}", getpid(), slow_link_name);
  const Workload workload =
      produce_shaped(setup.brokers, prefix + "-orders", partition_count, job_named("rekeyed"), shape);

  Proxy proxy(setup.proxied_port, setup.proxy_port);
  proxy.delay("", delay, 1000h);
  LinkTimes times;
  for (int run = 0; run < options.runs; ++run) {
    time_start(setup, workload, fmt::format("{}-{}-{:03}", prefix, millrace, run), times);
  }
  options.print(
      fmt::format("\n| Case | Partitions | Events | Results | Round trip ms | First result s | All results s |\n"
                  "|---|--:|--:|--:|--:|--:|--:|\n| {} | {} | {} | {} | {} | {} | {} |\n",
                  slow_link_name, partition_count, workload.events, workload.expected.all().size(),
                  median_and_range(times.round_trip_milliseconds, 0), median_and_range(times.first_result_seconds, 1),
                  median_and_range(times.last_result_seconds, 1)));
  options.note_checked(slow_link_name);
}

}  // namespace compare
