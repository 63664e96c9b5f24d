#include "trial.hpp"

#include <set>

#include <fmt/chrono.h>

#include "check.hpp"
#include "kafka.hpp"
#include "process.hpp"

namespace compare {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

Cost cost_of(const Process& process, const Input& input, std::chrono::nanoseconds left_out = {}) {
  return {.nanoseconds_per_event =
              static_cast<double>((process.cpu_time() - left_out).count()) / static_cast<double>(input.events),
          .peak_megabytes = static_cast<double>(process.peak_bytes()) / 1e6};
}

// Returns as soon as the last result is readable. Results that stop coming for too long are taken as lost.
void await_results(const Setup& setup, const std::string& sink, Process& process, Check& check) {
  const auto patience = 60s + 6 * setup.commit_interval;
  const auto consumer = read_topic(setup.brokers, sink);
  for (auto deadline = Clock::now() + patience; !check.complete() && Clock::now() < deadline;) {
    const Message message(rd_kafka_consumer_poll(consumer.get(), 100));
    if (!message) {
      process.require_running();
    } else if (message->err != RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      require(message->err, "read " + sink);
      check.take(key_of(*message), value_of(*message));
      deadline = Clock::now() + patience;
    }
  }
  check.require_complete();
}

// Reads all that a stopped engine has committed, since a doubled result may follow the last one awaited.
void check_whole_topic(const Setup& setup, const std::string& sink, Check check) {
  const auto consumer = read_topic(setup.brokers, sink);
  for (std::set<int> ended; ended.size() < partitions;) {
    const Message message(rd_kafka_consumer_poll(consumer.get(), 30'000));
    if (message && message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      ended.insert(message->partition);
    } else {
      require(message ? message->err : RD_KAFKA_RESP_ERR__TIMED_OUT, "read " + sink);
      check.take(key_of(*message), value_of(*message));
    }
  }
  check.require_complete();
}

Cost run_bare_loop(const Setup& setup, const Input& input, const std::string& id) {
  Process process({setup.programs / "bare_loop", setup.brokers, input.topic}, setup.directory / id, setup.core);
  const auto checksum = process.await_line(60s + input.events / 100 * 1ms);
  const auto cost = cost_of(process, input);
  process.stop();
  if (checksum != std::to_string(input.model.checksum())) {
    throw std::runtime_error(fmt::format("its checksum is {}, but should be {}", checksum, input.model.checksum()));
  }
  return cost;
}

}  // namespace

Cost run_trial(const Setup& setup, const Input& input, const std::string& engine, const std::string& job,
               const std::string& id) {
  if (engine == bare_loop) return run_bare_loop(setup, input, id);

  const auto sink = id + "-totals";
  const auto state = setup.directory / id / "state";
  const bool joins = !input.right_topic.empty();
  const auto expected = [&] { return joins ? input.joined : input.model.results(job == hopping ? 5min : 1min); };
  create_topic(setup.brokers, sink);

  std::vector<std::string> command{setup.programs / (joins ? "join_yardstick" : "yardstick"), "run"};
  if (engine == kafka_streams) {
    create_topic(setup.brokers, sink + "-warm-up");
    command = setup.peer_command;
    command.insert(command.end(), {"--warm-up", fmt::to_string(setup.warm_up)});
  }
  command.insert(command.end(),
                 {"--job", job, "--brokers", setup.brokers, "--app-id", id, "--state-dir", state, "--commit-interval",
                  fmt::to_string(setup.commit_interval), "--source", input.topic, "--sink", sink});
  if (joins) command.insert(command.end(), {"--right", input.right_topic});

  Check check(expected());
  Process process(command, setup.directory / id, setup.core);
  std::chrono::nanoseconds warm_up_time{};
  if (engine == kafka_streams) {
    process.await_line(setup.warm_up + 3min);
    warm_up_time = process.cpu_time();
  }
  await_results(setup, sink, process, check);
  const auto cost = cost_of(process, input, warm_up_time);
  process.stop();
  check = Check(Results());  // A join's results are large.
  check_whole_topic(setup, sink, Check(expected()));
  std::filesystem::remove_all(state);
  return cost;
}

}  // namespace compare
