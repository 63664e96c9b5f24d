#include <millrace/app/worker/live_run.hpp>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <random>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/app/cluster/effects.hpp>
#include <millrace/app/cluster/inspection.hpp>
#include <millrace/app/cluster/key_sample.hpp>
#include <millrace/app/cluster/planning.hpp>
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

// --start-from does not apply to a topic that a pattern has found after a task's first commit. All of that topic's
// records are new to the application.
kafka::Offsets starts_of(const Graph& graph, const Plan& plan, const StartFrom& from, const Inspection& inspection) {
  kafka::Offsets starts = inspection.starts(from);
  for (const Subtopology& subtopology : plan.subtopologies()) {
    for (const PlannedInput& input : subtopology.inputs) {
      if (names_source(graph, input.topic)) continue;
      std::erase_if(starts, [&](const auto& start) {
        const auto& [topic, partition] = start.first;
        return topic == input.topic && inspection.checkpoints().contains({subtopology.changelog, partition});
      });
    }
  }
  return starts;
}

// The checks come first, so that a program that cannot run is refused before it creates an internal topic or disturbs
// the consumer group. If the worker has run an earlier plan, it keeps that plan's starts, because `latest` has moved
// on.
LiveRun::Prepared prepare_cluster(const Graph& graph, const Plan& plan, const Settings& settings, kafka::Admin& admin,
                                  const LiveRun::Prepared* earlier) {
  if (!settings.topics.create_user_topics) kafka::require_user_topics(admin, plan, settings.topics);
  const Inspection inspection(plan, settings, admin);
  inspection.check_compatible();
  if (const auto mismatch = inspection.other_program()) log::warning(*mismatch);
  for (const std::string& warning : stranded_records(plan, settings, admin, inspection)) log::warning(warning);
  LiveRun::Prepared prepared{.starts = earlier != nullptr ? earlier->starts
                                                          : starts_of(graph, plan, settings.start_from, inspection)};
  prepared.key_evidence = sample_keys(plan, settings, admin, inspection, prepared.starts);
  EffectsLedger ledger(plan, settings, admin);
  const EffectFences new_fences = ledger.missing(inspection, prepared.starts);
  kafka::provision(admin, plan, settings.topics);
  prepared.topics = kafka::describe_replicated_topics(admin, plan);
  for (const std::string& warning : kafka::replication_warnings(plan, prepared.topics)) log::warning(warning);
  ledger.write(new_fences);
  prepared.fences = ledger.read();
  prepared.has_orphans = prepare_for_orphans(plan, settings, admin);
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

LiveRun::LiveRun(const Graph& graph, const Settings& settings, CurrentHandle& handle, bool queried)
    : graph_(graph),
      settings_(settings),
      handle_(handle),
      app_id_(checked_for_live(&handle.get()->plan)->app_id()),
      queryable_(queried || settings.http.listen),
      rules_(settings.text),
      backends_(settings.state_dir / app_id_, MemoryBudget::rocksdb_bytes(settings)),
      identity_(worker_identity(settings.instance_id, settings.state_dir / app_id_)) {
  connect_schemas(schema_uses(handle.get()->plan), settings.registry);
  if (!settings.http.ca_file.empty()) http::check_authorities(settings.http.ca_file);
  if (!settings.http.listen) return;
  routes_.emplace(handle, settings.http, identity_);
  log::info(fmt::format("serving {}://{}/, which other workers reach at {}",
                        settings.http.certificate_file.empty() ? "http" : "https", routes_->listening_at(),
                        routes_->advertised()));
}

// If the cluster does not answer at all, its address may be wrong, and the start fails. Once it has answered, the start
// waits out any outage.
bool LiveRun::prepare(const std::atomic<bool>& stopping) {
  const std::shared_ptr<WorkerHandle> handle = handle_.get();
  if (!register_schemas(schema_uses(handle->plan), [&] { return stopping.load(); })) return false;
  admin_.emplace(settings_.kafka);
  log::debug("Kafka has answered");
  monitor_ = std::make_shared<kafka::BrokerMonitor>(settings_.kafka, app_id_);
  return retry_until_kafka_answers([&] { prepare_for(*handle); }, stopping);
}

void LiveRun::prepare_for(WorkerHandle& handle) {
  if (!admin_) admin_.emplace(settings_.kafka);
  Prepared prepared = prepare_cluster(graph_, handle.plan, settings_, *admin_, topic_watcher_ ? &prepared_ : nullptr);
  if (std::ranges::any_of(graph_.sources(), &SourceNode::is_pattern)) {
    KafkaSettings monitored = settings_.kafka;
    monitored.monitor = monitor_;
    topic_watcher_ = std::make_unique<TopicWatcher>(graph_, handle.plan, settings_.plan, monitored);
  }
  prepared_ = std::move(prepared);
  if (queryable_) handle.queries.open(prepared_.tasks, settings_.kafka);
  handle.status_registry.kafka_heard_at = SystemClock().now();
  replication_asked_at_ = SystemClock().now();
  handle.status_registry.set_missing_replicas(kafka::missing_replicas(handle.plan, prepared_.topics));
  if (!routes_) admin_.reset();
}

void LiveRun::check_replication(WorkerHandle& handle) {
  const Time now = SystemClock().now();
  if (!admin_ || !elapsed(replication_asked_at_, now, replication_interval)) return;
  replication_asked_at_ = now;
  for (const auto& [name, topic] : admin_->describe_later(kafka::replicated_topics(handle.plan)))
    prepared_.topics[name] = topic;
  handle.status_registry.set_missing_replicas(kafka::missing_replicas(handle.plan, prepared_.topics));
}

Counters LiveRun::work(const Callbacks& callbacks) {
  Counters counters;
  while (run_threads(callbacks, counters)) {
    if (!plan_again(callbacks)) break;
  }
  return counters;
}

bool LiveRun::run_threads(const Callbacks& callbacks, Counters& counters) {
  const std::shared_ptr<WorkerHandle> handle = handle_.get();
  const Plan& plan = handle->plan;
  MemoryBudget memory(settings_, prepared_.input_partitions);
  memory.kafka.monitor = monitor_;
  WorkerPool pool(
      {plan, settings_, memory, rules_, backends_, identity_, prepared_.tasks, prepared_.starts, prepared_.fences,
       prepared_.key_evidence, handle->status_registry, queryable_ ? &handle->snapshots : nullptr,
       routes_ ? OwnerDirectory::signature_for(routes_->advertised()) : "", callbacks.on_stuck, topic_watcher_.get()});
  std::optional<OrphanThread> orphans;
  if (prepared_.has_orphans) orphans.emplace(plan, settings_, handle->status_registry);
  WorkerState state = handle->status_registry.state;
  bool has_run = false;
  for (Duration pause = short_check_interval; pool.watch(pause); std::this_thread::sleep_for(pause)) {
    handle->status_registry.kafka_heard_at = monitor_->heard_at();
    check_replication(*handle);
    const WorkerState before = state;
    if (state != WorkerState::stopping && callbacks.wants_stop()) pool.stop();
    if (topic_watcher_ && !pool.stopping() && !topic_watcher_->deleted_topic().empty()) pool.stop();
    if (topic_watcher_ && !pool.stopping() && !topic_watcher_->new_topics().empty()) {
      log::info(fmt::format("restarting the tasks, to read new topics too: {}",
                            fmt::join(topic_watcher_->new_topics(), ", ")));
      pool.stop_for_restart();
    }
    if (pool.stopping() && !pool.restarting()) {
      state = WorkerState::stopping;
    } else if (pool.running() && !pool.stopping()) {
      state = WorkerState::running;
    } else if (state == WorkerState::running) {
      state = WorkerState::recovering;
    }
    pause = state == WorkerState::running ? long_check_interval : short_check_interval;
    if (state == before) continue;
    handle->status_registry.state = state;
    if (state == WorkerState::running && !std::exchange(has_run, true)) {
      const std::vector<std::string> sinks = plan.sink_topics();
      log::info(fmt::format("'{}' is running as worker {}: reading {}{}{}", app_id_, identity_,
                            fmt::join(plan.source_topics(), ", "), sinks.empty() ? "" : "; writing ",
                            fmt::join(sinks, ", ")));
    }
    if (callbacks.on_state) callbacks.on_state(state);
  }
  if (const std::string deleted = topic_watcher_ ? topic_watcher_->deleted_topic() : ""; !deleted.empty()) {
    throw Error(fmt::format(
        "input topic '{}' has been deleted. If it only matched a pattern, start the worker again to go on without it",
        deleted));
  }
  counters.add(pool.outcome());
  return pool.restarting();
}

bool LiveRun::plan_again(const Callbacks& callbacks) {
  const std::shared_ptr<WorkerHandle> old = handle_.get();
  std::shared_ptr<WorkerHandle> next;
  retry_until_kafka_answers([&] {
    next.reset();
    if (callbacks.wants_stop()) return;
    next = std::make_shared<WorkerHandle>(make_plan(graph_, settings_), settings_, old->metrics);
    prepare_for(*next);
  });
  if (!next) return false;
  next->status_registry.state = old->status_registry.state.load();
  handle_.replace(std::move(next));
  return true;
}

}  // namespace millrace::detail
