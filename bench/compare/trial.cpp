#include "trial.hpp"

#include <set>

#include <fmt/chrono.h>

#include "broker_bytes.hpp"
#include "check.hpp"
#include "kafka.hpp"
#include "process.hpp"
#include "sql_script.hpp"

namespace compare {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Measures what a process uses. Unless `from_its_start` is set, CPU time that the process has already used is left out.
class Meter {
 public:
  Meter(const Process& process, bool from_its_start)
      : process_(process), left_out_(from_its_start ? 0ns : process.cpu_time()) {}

  [[nodiscard]] Cost cost(std::int64_t events) const {
    return {.nanoseconds_per_event =
                static_cast<double>((process_.cpu_time() - left_out_).count()) / static_cast<double>(events),
            .peak_megabytes = static_cast<double>(process_.peak_bytes()) / 1e6,
            .wall_seconds = std::chrono::duration<double>(Clock::now() - start_).count()};
  }

 private:
  const Process& process_;
  std::chrono::nanoseconds left_out_;
  Clock::time_point start_ = Clock::now();
};

void take(Check& check, const rd_kafka_message_t& message) {
  check.take(key_of(message), is_delete(message) ? std::nullopt : std::optional(value_of(message)));
}

Cost run_bare_loop(const Setup& setup, const Workload& workload, const std::string& id) {
  Process process({setup.programs / "bare_loop", setup.brokers, workload.topics.at(1)}, setup.directory / id,
                  setup.core);
  const Meter meter(process, true);
  const auto checksum = process.await_line(60s + workload.events / 100 * 1ms);
  const auto cost = meter.cost(workload.events);
  process.stop();
  if (checksum != std::to_string(workload.checksum)) {
    throw std::runtime_error(fmt::format("its checksum is {}, but should be {}", checksum, workload.checksum));
  }
  return cost;
}

}  // namespace

void await_results(const Setup& setup, const std::string& sink, Process& process, Check check,
                   std::chrono::microseconds timeout, const OnPoll& on_poll) {
  const auto consumer = read_topic(setup.brokers, sink);
  std::int64_t results = 0;
  for (auto deadline = Clock::now() + timeout; !check.complete() && Clock::now() < deadline;) {
    const Message message(rd_kafka_consumer_poll(consumer.get(), 100));
    if (!message) {
      process.require_running();
    } else if (message->err != RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      require(message->err, "read " + sink);
      take(check, *message);
      ++results;
      deadline = Clock::now() + timeout;
    }
    if (on_poll) on_poll(results);
  }
  check.require_complete();
}

void check_whole_topic(const Setup& setup, const std::string& sink, Check check) {
  const auto consumer = read_topic(setup.brokers, sink);
  for (std::set<int> ended; ended.size() < partitions;) {
    const Message message(rd_kafka_consumer_poll(consumer.get(), 30'000));
    if (message && message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      ended.insert(message->partition);
    } else {
      require(message ? message->err : RD_KAFKA_RESP_ERR__TIMED_OUT, "read " + sink);
      take(check, *message);
    }
  }
  check.require_complete();
}

Cost run_trial(const Setup& setup, const Workload& workload, const std::string& engine, const std::string& id) {
  if (engine == bare_loop) return run_bare_loop(setup, workload, id);

  const auto sink = id + "-results";
  create_topic(setup.brokers, sink);
  if (engine != millrace) create_topic(setup.brokers, sink + "-warm-up");
  auto command = setup.command(workload.job, engine, id);
  if (workload.job.is_sql()) {
    const std::filesystem::path script = setup.directory / (id + ".sql");
    write_sql_script(workload.job.query(), {setup.brokers, workload.topics.at(1), sink}, script);
    command.insert(command.end(), {"--sql", script});
  } else {
    command.insert(command.end(), workload.topics.begin(), workload.topics.end());
  }
  if (!workload.job.is_sql() || engine != millrace) command.insert(command.end(), {"--sink", sink});
  // On a backlog, millrace would otherwise commit less often than the peers.
  if (engine == millrace && setup.has_catch_up_interval)
    command.insert(command.end(), {"--catch-up-interval", fmt::to_string(setup.commit_interval)});
  const Check check(workload.expected,
                    workload.job.updates_in(engine) ? Check::Kind::last_of_each_key : Check::Kind::every_record);
  Check first_check = check;
  BrokerBytes written(setup.broker_pid, id);

  Process process(command, setup.directory / id, setup.core);
  if (engine != millrace) process.await_line(setup.warm_up + 3min);
  const Meter meter(process, engine == millrace);
  // There may be no result until all the events have been read.
  const auto timeout = 60s + 12 * setup.commit_interval + workload.events * 20us;
  await_results(setup, sink, process, std::move(first_check), timeout, [&](std::int64_t) { written.follow(); });
  Cost cost = meter.cost(workload.events);
  cost.written_megabytes = static_cast<double>(written.count()) / 1e6;
  process.stop();
  check_whole_topic(setup, sink, check);
  std::filesystem::remove_all(setup.state_of(id));
  return cost;
}

}  // namespace compare
