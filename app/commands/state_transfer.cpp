#include <thread>

#include <fmt/format.h>

#include <millrace/app/cli/stop_signal.hpp>
#include <millrace/app/cluster/stopped_application.hpp>
#include <millrace/app/commands/commands.hpp>
#include <millrace/app/worker/memory_budget.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/connectors/files/lines.hpp>
#include <millrace/connectors/files/output_file.hpp>
#include <millrace/engine/graph/stored_value.hpp>
#include <millrace/engine/operators/layouts/find_layout.hpp>
#include <millrace/engine/recovery/replica.hpp>
#include <millrace/engine/transfer/savepoint_export.hpp>
#include <millrace/engine/transfer/savepoint_import.hpp>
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

  // Returns the function to call while a reader has no data yet.
  [[nodiscard]] std::function<void()> waiting() {
    return [this] {
      topics.consumer.wait(transfer_pause);
      check_signal();
    };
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

// What has been sent to a task's topic of resent dead letters would stay behind with the old application.
void require_resent_read(TransferContext& context, const Subtopology& subtopology, std::int32_t partition,
                         StateBackend& backend) {
  InputTopic& topic = context.topics.input(subtopology.resent);
  ReadRequest request{.partition = partition};
  const std::optional<std::string> saved = backend.get(TaskState::prefix_of("", 'R'));
  if (saved && StoredValue(*saved).text() == topic.traits().id) request.offset = StoredValue(*saved).marks[0];
  read_to_end(topic, request, context.waiting(), [&](const RawRecord& /*record*/) {
    throw Error(
        fmt::format("topic '{}' has records that no worker has read. Run the application until it has read "
                    "them, and export again",
                    subtopology.resent));
  });
}

// Only tasks that have a changelog partition are exported. The inputs may have gained partitions since the last run.
template <class Export>
void export_tasks(TransferContext& context, const Inspection& inspection, Export& exporter) {
  const Plan& plan = context.environment.plan;
  kafka::KafkaChangelogs changelogs(context.memory.kafka, context.admin, plan);
  for (const Subtopology& subtopology : plan.subtopologies()) {
    const std::size_t tasks = std::min(inspection.partitions_of(subtopology.changelog).size(),
                                       inspection.partitions_of(subtopology.inputs.front().topic).size());
    const std::size_t resent = subtopology.resent.empty() ? 0 : inspection.partitions_of(subtopology.resent).size();
    for (std::int32_t task = 0; std::cmp_less(task, tasks); ++task) {
      Replica replica({&changelogs, context.backends, context.clock}, subtopology, task);
      while (!replica.restored()) {
        if (!replica.step()) changelogs.wait(transfer_pause);
        context.check_signal();
      }
      if (std::is_same_v<Export, SavepointExport> && std::cmp_less(task, resent))
        require_resent_read(context, subtopology, task, replica.backend());
      exporter.add_task(subtopology, task, replica.backend());
      replica.backend().clear();
    }
  }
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

// The file's first line decides which of the two imports it.
struct Importers {
  void add(std::string_view line) {
    if (!windows && !savepoint && SavepointImport::reads(line))
      savepoint.emplace(context.environment, look_up, find_layout, context.waiting());
    savepoint ? savepoint->add(line) : of_windows().add(line);
  }
  void check_complete() const {
    if (!windows && !savepoint) throw BadRecord("the file is empty, so it may have been cut short");
    savepoint ? savepoint->check_complete() : windows->check_complete();
  }
  StateImport& of_windows() {
    if (windows) return *windows;
    require_transferable(context.environment.plan);
    return windows.emplace(context.environment, look_up);
  }

  TransferContext& context;
  StateImport::LookUp look_up;
  std::optional<StateImport> windows;
  std::optional<SavepointImport> savepoint;
};

void read_state(files::Lines& lines, const TransferContext& context, Importers& importer) {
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

// A program whose state is only windows gets a file that users can edit. Any other gets a savepoint.
void export_state(const Plan& plan, const Settings& settings) {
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
  std::optional<StateExport> windows;
  std::optional<SavepointExport> savepoint;
  if (plan.graph().first_untransferable() == nullptr) {
    export_tasks(context, inspection, windows.emplace(context.environment, write, context.waiting()));
  } else {
    export_tasks(context, inspection, savepoint.emplace(context.environment, write, context.waiting()));
    if (plan.uses_ledger() && !inspection.partitions_of(plan.ledger_topic()).empty()) savepoint->add_ledger();
  }
  if (context.admin.offsets(internal, End::high) != ends) {
    throw Error(fmt::format("a worker of '{}' ran during the export; stop it, and export again", plan.app_id()));
  }
  const std::uint64_t count = windows ? windows->finish() : savepoint->finish();
  file.close();
  file.publish();
  log::info(fmt::format("exported {} {} of '{}' to {}", count, windows ? "windows and results" : "entries",
                        plan.app_id(), file.name()));
}

// Every line is first checked and written to temporary local state. One transaction then writes all the changelogs.
void import_state(const Plan& plan, const Settings& settings) {
  files::Lines lines(files::InputFile(FileSpec::plain(settings.state_file, FileSpec::Use::input)));
  TransferContext context(plan, settings);
  if (!settings.topics.create_user_topics) kafka::require_user_topics(context.admin, plan, settings.topics);
  const Inspection inspection(plan, settings, context.admin);
  require_no_state(inspection, plan);
  const kafka::Offsets starts = inspection.starts(settings.start_from);
  kafka::provision(context.admin, plan, settings.topics);

  const auto look_up = [&](const std::string& topic, std::int32_t number) {
    const kafka::TopicPartition partition{topic, number};
    const std::int64_t first = context.admin.offset(partition, End::first);
    return StateImport::Offsets{first, context.admin.offset(partition, End::high),
                                starts.contains(partition) ? starts.at(partition) : first};
  };
  Importers importers{context, look_up};
  read_state(lines, context, importers);
  auto& savepoint = importers.savepoint;
  try {
    savepoint ? savepoint->distribute() : importers.of_windows().check_unread(context.waiting());
  } catch (const Error& error) {
    throw Error(fmt::format("{}\nNothing was imported.", error.what()));
  }

  Settings sending = settings;
  sending.kafka = context.memory.kafka;
  StoppedApplication application(plan, sending, context.admin);
  require_no_state(application.inspection(), plan);
  application.hold_workers();
  const auto write_state = [&](const Subtopology& subtopology, std::int32_t partition, const Changes& changes) {
    context.check_signal();
    ChangelogWriter().append(changes, application.topics().output(subtopology.changelog), partition);
  };
  const auto write_checkpoint = [&](const Subtopology& subtopology, std::int32_t partition, Checkpoint checkpoint) {
    checkpoint.generation = new_generation();
    application.write(subtopology, partition, checkpoint);
  };
  savepoint ? savepoint->finish(application.topics(), write_state, write_checkpoint)
            : importers.of_windows().finish(write_state, write_checkpoint);
  application.commit();
  log::info(fmt::format("imported {} {} into '{}', which can now run",
                        savepoint ? savepoint->entries() : importers.of_windows().entries(),
                        savepoint ? "entries" : "windows and results", plan.app_id()));
}

}  // namespace millrace::detail
