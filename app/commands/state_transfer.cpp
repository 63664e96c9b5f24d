#include <thread>

#include <fmt/format.h>

#include <millrace/app/cli/stop_signal.hpp>
#include <millrace/app/cluster/stopped_application.hpp>
#include <millrace/app/commands/commands.hpp>
#include <millrace/app/worker/memory_budget.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/connectors/files/lines.hpp>
#include <millrace/connectors/files/output_file.hpp>
#include <millrace/engine/recovery/replica.hpp>
#include <millrace/engine/transfer/state_export.hpp>
#include <millrace/engine/transfer/state_import.hpp>
#include <millrace/state/rocks_backends.hpp>

namespace millrace::detail {
namespace {

using End = kafka::Admin::End;
using files::FileSpec;

constexpr Duration transfer_pause{50};

class ReadOnlyTopics final : public Topics {
 public:
  ReadOnlyTopics(const KafkaSettings& settings, kafka::Admin& admin)
      : consumer(settings, admin, kafka::Consumer::Until::present_end) {}
  InputTopic& input(const std::string& name) override { return consumer.topic(name); }
  OutputTopic& output(const std::string& name) override {
    throw Error(fmt::format("topic '{}' is only read here", name));
  }

  kafka::Consumer consumer;
};

// The clients and the engine's environment that both export and import need. The state backends are temporary.
struct TransferContext {
  TransferContext(const Plan& plan, const Settings& settings)
      : memory(settings, 1),
        admin(settings.kafka),
        topics(memory.kafka, admin),
        backends(std::nullopt, MemoryBudget::rocksdb_bytes(settings)),
        environment{plan, topics, nullptr, backends, clock, rules, memory.engine} {
    require_stopped(admin, plan);
  }

  // Throws after SIGINT or SIGTERM. Unwinding removes the temporary state and aborts the transaction.
  void check_signal() const {
    if (stop.received() != 0) throw Error("interrupted; nothing has changed");
  }

  StopSignal stop;
  SystemClock clock;
  TextRules rules;
  MemoryBudget memory;
  kafka::Admin admin;
  ReadOnlyTopics topics;
  RocksBackends backends;
  Environment environment;
};

// Waits until no transaction is open on the partitions, and returns their end offsets. A dead worker's open transaction
// would hide the records that other workers have committed after it.
kafka::Offsets settled_ends(TransferContext& context, const std::vector<kafka::TopicPartition>& partitions) {
  for (bool told = false;; std::this_thread::sleep_for(transfer_pause)) {
    kafka::Offsets ends = context.admin.offsets(partitions, End::stable);
    if (ends == context.admin.offsets(partitions, End::high)) return ends;
    if (!std::exchange(told, true)) log::info("waiting for the last transactions of the workers to end or time out");
    context.check_signal();
  }
}

void export_task(TransferContext& context, kafka::KafkaChangelogs& changelogs, const Subtopology& subtopology,
                 std::int32_t partition, StateExport& exporter) {
  Replica replica({&changelogs, context.backends, context.clock}, subtopology, partition);
  while (!replica.restored()) {
    if (!replica.step()) changelogs.wait(transfer_pause);
    context.check_signal();
  }
  exporter.add_task(subtopology, partition, replica.backend());
  replica.backend().clear();
}

// The checkpoints that a reset writes do not count as state. They only say where to start reading.
bool has_state(const Inspection& inspection) {
  return std::ranges::any_of(inspection.checkpoints(), [](const auto& each) {
    return !each.second.stores.empty() || !each.second.inputs.at(0).watermarks.empty();
  });
}

void require_no_state(const Inspection& inspection, const Plan& plan) {
  if (!has_state(inspection)) return;
  throw Error(
      fmt::format("'{}' has state already. Import under another --app-id, or delete that state with the reset command",
                  plan.app_id()));
}

void read_state(files::Lines& lines, const TransferContext& context, StateImport& importer) {
  using Step = files::Lines::Step;
  for (;; context.check_signal()) {
    const std::int64_t number = lines.number();
    try {
      const Step step = lines.extend();
      if (step == Step::ended) return importer.check_complete();
      if (step == Step::too_long) throw BadRecord("it is longer than the limit of 16 MiB");
      if (step == Step::starved) {
        lines.fill();
        continue;
      }
      if (!trimmed(lines.held()).empty()) importer.add(lines.held());
      lines.release();
    } catch (const BadRecord& bad) {
      throw Error(fmt::format("{}, line {}: {}\nNothing was imported.", lines.file().name(), number, bad.what()));
    }
  }
}

}  // namespace

// Only tasks that have a changelog partition are exported. The inputs may have gained partitions since the last run.
void export_state(const Plan& plan, const Settings& settings) {
  require_transferable(plan);
  files::OutputFile file(FileSpec::plain(settings.state_file, FileSpec::Use::output));
  TransferContext context(plan, settings);
  const Inspection inspection(plan, settings, context.admin);
  if (inspection.checkpoints().empty()) {
    throw Error(fmt::format("'{}' has no state to export; check --app-id and --brokers", plan.app_id()));
  }
  if (const auto mismatch = inspection.other_program())
    throw Error(*mismatch + ", or export with the program that last ran");
  std::vector<kafka::TopicPartition> internal;
  for (const kafka::InternalTopic& topic : kafka::internal_topics(plan, {})) {
    std::ranges::move(inspection.partitions_of(topic.spec.name), std::back_inserter(internal));
  }
  const kafka::Offsets ends = settled_ends(context, internal);
  Inspection(plan, settings, context.admin).check_group_offsets();

  const auto write = [&](const std::string& line) {
    context.check_signal();
    file.line() += line;
    file.end_line();
  };
  StateExport exporter(context.environment, write, [&] {
    context.topics.consumer.wait(transfer_pause);
    context.check_signal();
  });
  kafka::KafkaChangelogs changelogs(context.memory.kafka, context.admin, plan);
  for (const Subtopology& subtopology : plan.subtopologies()) {
    const std::size_t tasks = std::min(inspection.partitions_of(subtopology.changelog).size(),
                                       inspection.partitions_of(subtopology.inputs.front().topic).size());
    for (std::int32_t task = 0; std::cmp_less(task, tasks); ++task)
      export_task(context, changelogs, subtopology, task, exporter);
  }
  if (context.admin.offsets(internal, End::high) != ends) {
    throw Error(fmt::format("a worker of '{}' ran during the export; stop it, and export again", plan.app_id()));
  }
  const std::uint64_t windows = exporter.finish();
  file.close();
  file.publish();
  log::info(fmt::format("exported {} windows and results of '{}' to {}", windows, plan.app_id(), file.name()));
}

// Every line is first checked and written to temporary local state. One transaction then writes all the changelogs.
void import_state(const Plan& plan, const Settings& settings) {
  require_transferable(plan);
  files::Lines lines(files::InputFile(FileSpec::plain(settings.state_file, FileSpec::Use::input)));
  TransferContext context(plan, settings);
  if (!settings.topics.create_user_topics) kafka::require_user_topics(context.admin, plan, settings.topics);
  const Inspection inspection(plan, settings, context.admin);
  require_no_state(inspection, plan);
  const kafka::Offsets starts = inspection.starts(settings.start_from);
  kafka::provision(context.admin, plan, settings.topics);

  StateImport importer(context.environment, [&](const std::string& topic, std::int32_t number) {
    const kafka::TopicPartition partition{topic, number};
    const std::int64_t first = context.admin.offset(partition, End::first);
    return StateImport::Offsets{first, context.admin.offset(partition, End::high),
                                starts.contains(partition) ? starts.at(partition) : first};
  });
  read_state(lines, context, importer);

  Settings sending = settings;
  sending.kafka = context.memory.kafka;
  StoppedApplication application(plan, sending, context.admin);
  require_no_state(application.inspection(), plan);
  application.hold_workers();
  importer.finish(
      [&](const Subtopology& subtopology, std::int32_t partition, const Changes& changes) {
        context.check_signal();
        ChangelogWriter().append(changes, application.topics().output(subtopology.changelog), partition);
      },
      [&](const Subtopology& subtopology, std::int32_t partition, Checkpoint checkpoint) {
        checkpoint.generation = new_generation();
        application.write(subtopology, partition, checkpoint);
      });
  application.commit();
  log::info(
      fmt::format("imported {} windows and results into '{}', which can now run", importer.entries(), plan.app_id()));
}

}  // namespace millrace::detail
