#include <millrace/app/worker/live_run.hpp>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <random>
#include <thread>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/app/cluster/effects.hpp>
#include <millrace/app/cluster/inspection.hpp>
#include <millrace/app/cluster/key_sample.hpp>
#include <millrace/app/cluster/schema_uses.hpp>
#include <millrace/app/worker/memory_budget.hpp>
#include <millrace/app/worker/orphan_thread.hpp>
#include <millrace/app/worker/outage.hpp>
#include <millrace/app/worker/worker_pool.hpp>
#include <millrace/connectors/kafka/admin/provision.hpp>
#include <millrace/connectors/kafka/admin/replication.hpp>
#include <millrace/connectors/kafka/client/broker_monitor.hpp>
#include <millrace/core/log.hpp>

namespace millrace::detail {
namespace {

// Each check of the worker threads costs an idle worker CPU time. So they are checked at the short interval only while
// the worker starts, recovers or stops.
constexpr Duration short_check_interval{10};
constexpr Duration long_check_interval{100};
constexpr Duration replication_interval{30'000};

bool is_identity(const std::string& name) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '_' || c == '-'; };
  return !name.empty() && name.size() <= 200 && std::ranges::all_of(name, allowed);
}

// Returns the worker's name within the application. It is `instance_id` if that is given. Otherwise it is a random
// name, which is kept in the state directory for the next start. The caller must have locked that directory.
std::string worker_identity(const std::string& instance_id, const std::filesystem::path& directory) {
  if (is_identity(instance_id)) return instance_id;
  if (!instance_id.empty()) throw SetupError("--instance-id takes up to 200 letters, digits, '.', '_' and '-'");

  const std::filesystem::path path = directory / "identity";
  std::string name;
  std::ifstream(path) >> name;
  if (is_identity(name)) return name;
  std::random_device random;
  name = fmt::format("{:08x}{:08x}", random(), random());
  if (!(std::ofstream(path) << name << '\n' << std::flush)) {
    throw SystemFault(fmt::format("cannot write {}: {}", path.string(), std::strerror(errno)));
  }
  return name;
}

const Plan* checked_for_live(const Plan* plan) {
  plan->check_sources(true);
  return plan;
}

// Topics are listed, because describing one fails for a worker that has no permission for it, even if it is missing.
bool has_reset_notes(const Plan& plan, kafka::Admin& admin) {
  const bool writes_rows = std::ranges::any_of(plan.graph().operators(), &OperatorNode::writes_rows);
  return writes_rows && admin.topics().contains(plan.reset_notes_topic());
}

// The checks come first, so that a program that cannot run is refused before it creates an internal topic or disturbs
// the consumer group.
LiveRun::Prepared prepare_cluster(const Plan& plan, const Settings& settings, kafka::Admin& admin) {
  if (!settings.topics.create_user_topics) kafka::require_user_topics(admin, plan, settings.topics);
  const Inspection inspection(plan, settings, admin);
  inspection.check_compatible();
  if (const auto mismatch = inspection.other_program()) log::warning(*mismatch);
  for (const std::string& warning : stranded_records(plan, settings, admin, inspection)) log::warning(warning);
  LiveRun::Prepared prepared{.starts = inspection.starts(settings.start_from)};
  prepared.key_evidence = sample_keys(plan, settings, admin, inspection, prepared.starts);
  EffectsLedger ledger(plan, settings, admin);
  const EffectFences new_fences = ledger.missing(inspection, prepared.starts);
  kafka::provision(admin, plan, settings.topics);
  prepared.topics = kafka::describe_replicated_topics(admin, plan);
  for (const std::string& warning : kafka::replication_warnings(plan, prepared.topics)) log::warning(warning);
  ledger.write(new_fences);
  prepared.fences = ledger.read();
  prepared.has_been_reset = has_reset_notes(plan, admin);
  std::size_t sources = 0;
  std::size_t repartitions = 0;
  for (std::size_t index = 0; const Subtopology& subtopology : plan.subtopologies()) {
    for (const auto& [topic, partition] : inspection.partitions_of(subtopology.inputs.front().topic)) {
      prepared.tasks.push_back({index, partition});
      for (const PlannedInput& input : subtopology.inputs) ++(input.source ? sources : repartitions);
    }
    ++index;
  }
  // Repartition topics are read before all other input, and their frames take little more memory once they are
  // unpacked. So the memory for fetches is divided by the larger of the two counts, and not by their sum.
  prepared.input_partitions = std::max(sources, repartitions);
  return prepared;
}

}  // namespace

LiveRun::LiveRun(const Settings& settings, WorkerHandle& handle, bool queried)
    : plan_(*checked_for_live(&handle.plan)),
      settings_(settings),
      handle_(handle),
      queryable_(queried || settings.http.listen),
      rules_(settings.text),
      backends_(settings.state_dir / plan_.app_id(), MemoryBudget::rocksdb_bytes(settings)),
      identity_(worker_identity(settings.instance_id, settings.state_dir / plan_.app_id())) {
  connect_schemas(schema_uses(plan_), settings.registry);
  if (!settings.http.listen) return;
  routes_.emplace(handle, settings.http, identity_);
  log::info(fmt::format("serving http://{}/, which other workers reach at {}", routes_->listening_at(),
                        routes_->advertised()));
}

// If the cluster does not answer at all, its address may be wrong, and the start fails. Once it has answered, the start
// waits out any outage.
bool LiveRun::prepare(const std::atomic<bool>& stopping) {
  if (!register_schemas(schema_uses(plan_), [&] { return stopping.load(); })) return false;
  kafka::Admin& admin = admin_.emplace(settings_.kafka);
  log::debug("Kafka has answered");
  monitor_ = std::make_shared<kafka::BrokerMonitor>(settings_.kafka, plan_.app_id());
  if (!retry_until_kafka_answers([&] { prepared_ = prepare_cluster(plan_, settings_, admin); }, stopping)) return false;
  if (queryable_) handle_.queries.open(prepared_.tasks, settings_.kafka);
  handle_.status_registry.kafka_heard_at = SystemClock().now();
  replication_asked_at_ = SystemClock().now();
  handle_.status_registry.set_missing_replicas(kafka::missing_replicas(plan_, prepared_.topics));
  if (!routes_) admin_.reset();
  return true;
}

void LiveRun::check_replication() {
  const Time now = SystemClock().now();
  if (!admin_ || !elapsed(replication_asked_at_, now, replication_interval)) return;
  replication_asked_at_ = now;
  for (const auto& [name, topic] : admin_->describe_later(kafka::replicated_topics(plan_)))
    prepared_.topics[name] = topic;
  handle_.status_registry.set_missing_replicas(kafka::missing_replicas(plan_, prepared_.topics));
}

Counters LiveRun::work(const Callbacks& callbacks) {
  MemoryBudget memory(settings_, prepared_.input_partitions);
  memory.kafka.monitor = monitor_;
  WorkerPool pool({plan_, settings_, memory, rules_, backends_, identity_, prepared_.tasks, prepared_.starts,
                   prepared_.fences, prepared_.key_evidence, handle_.status_registry,
                   queryable_ ? &handle_.snapshots : nullptr,
                   routes_ ? OwnerDirectory::signature_for(routes_->advertised()) : "", callbacks.on_stuck});
  std::optional<OrphanThread> orphans;
  if (prepared_.has_been_reset) orphans.emplace(plan_, settings_, handle_.status_registry);
  WorkerState state = WorkerState::starting;
  for (Duration pause = short_check_interval; pool.watch(pause); std::this_thread::sleep_for(pause)) {
    handle_.status_registry.kafka_heard_at = monitor_->heard_at();
    check_replication();
    const WorkerState before = state;
    if (state != WorkerState::stopping && callbacks.wants_stop()) pool.stop();
    if (pool.stopping()) {
      state = WorkerState::stopping;
    } else if (pool.running()) {
      state = WorkerState::running;
    } else if (state == WorkerState::running) {
      state = WorkerState::recovering;
    }
    pause = state == WorkerState::running ? long_check_interval : short_check_interval;
    if (state == before) continue;
    handle_.status_registry.state = state;
    if (before == WorkerState::starting && state == WorkerState::running) {
      const std::vector<std::string> sinks = plan_.sink_topics();
      log::info(fmt::format("'{}' is running as worker {}: reading {}{}{}", plan_.app_id(), identity_,
                            fmt::join(plan_.source_topics(), ", "), sinks.empty() ? "" : "; writing ",
                            fmt::join(sinks, ", ")));
    }
    if (callbacks.on_state) callbacks.on_state(state);
  }
  return pool.outcome();
}

}  // namespace millrace::detail
