#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/app/commands.hpp>
#include <millrace/app/stop_signal.hpp>
#include <millrace/app/summary.hpp>
#include <millrace/connectors/kafka/kafka_log.hpp>
#include <millrace/engine/worker.hpp>
#include <millrace/state/rocks_disks.hpp>
#include <millrace/app/memory_budget.hpp>

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;
constexpr Duration longest_wait = 100ms;

// Long enough for three commit intervals, and no longer than brokers allow by default.
Duration transaction_timeout_for(Duration commit_interval) {
  return std::clamp<Duration>(3 * commit_interval, 60s, 15min);
}

}  // namespace

void run(const Plan& plan, const Settings& settings) {
  plan.check_sources(true);
  const TextRules rules(settings.text);
  RocksDisks disks(settings.state_dir / plan.app_id(), MemoryBudget::rocksdb_bytes(settings));
  kafka::Admin admin(settings.kafka);
  kafka::provision(admin, plan, settings.topics);
  kafka::KafkaLog cluster(settings.kafka, admin, plan.app_id(),
                          transaction_timeout_for(settings.engine.commit_interval));

  const SystemClock clock;
  Environment environment{plan, cluster, &cluster, disks, clock, rules, settings.engine};
  environment.settings.longest_transaction = cluster.transaction_timeout() / 3;
  const StopSignal stop;
  const auto began = std::chrono::steady_clock::now();
  Worker worker(environment);
  bool announced = false;
  while (stop.received() == 0) {
    if (worker.step() == Worker::Status::idle) {
      const Duration until_commit = worker.next_commit().value_or(clock.now() + longest_wait) - clock.now();
      cluster.wait(std::clamp(until_commit, 0ms, longest_wait));
    }
    if (worker.running() && !std::exchange(announced, true)) {
      log::info(fmt::format("'{}' is running: reading {}; writing {}", plan.app_id(),
                            fmt::join(plan.source_topics(), ", "), fmt::join(plan.sink_topics(), ", ")));
    }
  }
  log::info("stopping; if Kafka is away, the same signal again exits at once, and loses nothing");
  worker.commit();
  log::info("committed and stopped");
  fmt::print(stderr, "{}", summarize(plan, worker.counters(), std::chrono::steady_clock::now() - began));
}

}  // namespace millrace::detail
