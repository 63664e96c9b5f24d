#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/app/commands.hpp>
#include <millrace/app/crew.hpp>
#include <millrace/app/effects.hpp>
#include <millrace/app/identity.hpp>
#include <millrace/app/inspection.hpp>
#include <millrace/app/outage.hpp>
#include <millrace/app/stop_signal.hpp>
#include <millrace/app/summary.hpp>
#include <millrace/state/rocks_disks.hpp>

namespace millrace::detail {
namespace {

// Each look costs an idle worker CPU time, so the crew is watched closely only while it starts or stops.
constexpr Duration close_watch{10};
constexpr Duration calm_watch{100};

struct Prepared {
  std::vector<TaskId> tasks;
  std::size_t input_partitions = 0;
  kafka::Offsets starts;
  EffectFences fences;
};

// A program that cannot run is refused here, before it has created an internal topic or disturbed the group.
Prepared prepare(const Plan& plan, const Settings& settings, kafka::Admin& admin) {
  if (!settings.topics.create_user_topics) kafka::require_user_topics(admin, plan, settings.topics);
  const Inspection inspection(plan, settings, admin);
  inspection.check_compatible();
  if (const auto doubt = inspection.other_program()) log::warning(*doubt);
  for (const std::string& warning : stranded_records(plan, settings, admin, inspection)) log::warning(warning);
  Prepared prepared{.starts = inspection.starts(settings.start_from)};
  EffectsLedger ledger(plan, settings, admin);
  const EffectFences new_fences = ledger.missing(inspection, prepared.starts);
  kafka::provision(admin, plan, settings.topics);
  ledger.write(new_fences);
  prepared.fences = ledger.read();
  for (std::size_t index = 0; const Subtopology& subtopology : plan.subtopologies()) {
    for (const auto& [topic, partition] : inspection.partitions_of(subtopology.inputs.front().topic)) {
      prepared.tasks.push_back({index, partition});
      prepared.input_partitions += subtopology.inputs.size();
    }
    ++index;
  }
  return prepared;
}

// A cluster that has never answered may be the wrong one. One that has is waited for.
Prepared prepare(const Plan& plan, const Settings& settings) {
  kafka::Admin admin(settings.kafka);
  log::debug("Kafka has answered");
  Prepared prepared;
  outlast_outage([&] { prepared = prepare(plan, settings, admin); });
  return prepared;
}

}  // namespace

void run(const Plan& plan, const Settings& settings) {
  plan.check_sources(true);
  const TextRules rules(settings.text);
  const std::filesystem::path directory = settings.state_dir / plan.app_id();
  RocksDisks disks(directory, MemoryBudget::rocksdb_bytes(settings));
  const std::string identity = worker_identity(settings.instance_id, directory);
  const Prepared prepared = prepare(plan, settings);
  const MemoryBudget memory(settings, prepared.input_partitions);

  const StopSignal stop;
  const FatalSignals fatal_signals(settings.invocation);
  const auto began = std::chrono::steady_clock::now();
  Crew crew({plan, settings, memory, rules, disks, identity, prepared.tasks, prepared.starts, prepared.fences});
  Duration pause = close_watch;
  for (bool announced = false, stopping = false; crew.watch(pause); std::this_thread::sleep_for(pause)) {
    if (crew.running() && !std::exchange(announced, true)) {
      log::info(fmt::format("'{}' is running as worker {}: reading {}; writing {}", plan.app_id(), identity,
                            fmt::join(plan.source_topics(), ", "), fmt::join(plan.sink_topics(), ", ")));
    }
    if (stop.received() != 0 && !std::exchange(stopping, true)) {
      log::info("stopping; if Kafka is away, the same signal again exits at once, and loses nothing");
      crew.stop();
    }
    pause = announced && !stopping ? calm_watch : close_watch;
  }
  const Counters counters = crew.outcome();
  log::info("stopped");
  fmt::print(stderr, "{}", summarize(plan, counters, std::chrono::steady_clock::now() - began));
}

}  // namespace millrace::detail
