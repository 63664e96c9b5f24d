#include <millrace/app/cluster/effects.hpp>

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <millrace/app/cluster/stopped_application.hpp>
#include <millrace/connectors/kafka/group/group_offsets.hpp>
#include <millrace/connectors/kafka/produce/publisher.hpp>
#include <millrace/connectors/kafka/produce/record_size.hpp>
#include <millrace/engine/dead_letter/writer.hpp>
#include <millrace/engine/operators/async/call_node.hpp>
#include <millrace/engine/operators/async/pending_work.hpp>

namespace millrace::detail {
namespace {

// A reset writes checkpoints too, but only a worker's checkpoints contain watermarks.
bool has_run(const kafka::Checkpoints& checkpoints) {
  return std::ranges::any_of(checkpoints,
                             [](const auto& each) { return !each.second.inputs.at(0).watermarks.empty(); });
}

}  // namespace

IdOfTopic topic_ids_of(kafka::Admin& admin) {
  return [&admin](const std::string& topic) { return admin.describe(topic).value_or(kafka::TopicDescription()).id; };
}

std::vector<std::string> stranded_records(const Plan& plan, const Settings& settings, kafka::Admin& admin,
                                          const Inspection& inspection) {
  std::set<std::string> queues;
  for (const auto& [changelog, checkpoint] : inspection.checkpoints()) {
    for (const StoreCheckpoint& store : checkpoint.stores) {
      if (!store.dropped && is_call_queue(store.typed_signature) && !plan.node_of_store(store.name))
        queues.insert(store.name);
    }
  }
  std::vector<std::string> warnings;
  const Subtopology& first = plan.subtopologies().front();
  if (first.resent.empty() && !inspection.checkpoints().empty() && admin.describe(plan.resent_topic(first.name)))
    warnings.emplace_back(
        "dead letters that are sent back wait, unprocessed, until workers run with --on-bad-record dead-letter again");
  if (queues.empty()) return warnings;
  kafka::TopicReader reader(settings.kafka, admin);
  const ReadWhole read = reader.whole();
  for (const auto& [queue, records] : PendingWork(plan, read).unfinished) {
    if (!queues.contains(queue)) continue;
    std::string message = fmt::format(
        "{} records await a call of '{}', which this program lacks, so they would never be processed. Give the effect "
        "or lookup its old name again. Or keep a step with that name, behind a filter that passes nothing, until the "
        "records are done. Or reset the application",
        records.size(), queue);
    for (const std::string& warning : warnings) message.append("\nAlso, ").append(warning);
    throw Error(message);
  }
  return warnings;
}

EffectsLedger::EffectsLedger(const Plan& plan, const Settings& settings, kafka::Admin& admin)
    : plan_(plan), settings_(settings), admin_(admin), id_of_(topic_ids_of(admin)) {
  if (plan.uses_ledger()) reader_.emplace(settings.kafka, admin);
}

EffectFences EffectsLedger::read() { return reader_ ? read_ledger(plan_, id_of_, reader_->whole()) : EffectFences(); }

EffectFences EffectsLedger::around_handled() {
  return reader_ ? fences_around_handled(plan_, id_of_, reader_->whole(), read()) : EffectFences();
}

// An effect that is added to an application that has already run needs no fence. It starts at the present offsets.
EffectFences EffectsLedger::missing(const Inspection& inspection, const kafka::Offsets& starts) {
  const EffectFences known = read();
  const auto is_known = [&](const auto& fence) { return known.contains(fence.first); };
  if (std::ranges::all_of(at({}, time_before_all), is_known) || has_run(inspection.checkpoints())) return {};
  EffectFences fences = from_flag(inspection, starts);
  std::erase_if(fences, is_known);
  return fences;
}

EffectFences EffectsLedger::from_flag(const Inspection& inspection, const kafka::Offsets& starts) {
  std::vector<kafka::TopicPartition> inputs;
  for (const std::string& topic : plan_.source_topics())
    std::ranges::move(inspection.partitions_of(topic), std::back_inserter(inputs));
  const kafka::Offsets ends = admin_.offsets(inputs, kafka::Admin::End::stable);
  const std::optional<EffectsFrom>& from = settings_.effects_from;
  if (from && from->kind == EffectsFrom::Kind::now) return at(ends, SystemClock().now());
  if (from && from->kind == EffectsFrom::Kind::app) return from_app(from->app, inputs);

  std::set<std::string> feeding;
  for (const std::size_t effect : effects_of(plan_)) {
    for (const std::size_t node : plan_.upstream_of(effect)) {
      const auto* source = std::get_if<SourceNode>(&plan_.graph().nodes[node].role);
      if (source != nullptr) feeding.insert(source->topic);
    }
  }
  for (const auto& [partition, first] : admin_.offsets(inputs, kafka::Admin::End::first)) {
    const std::int64_t start = starts.contains(partition) ? starts.at(partition) : first;
    if (from || !feeding.contains(partition.first) || start >= ends.at(partition)) continue;
    throw SetupError(
        fmt::format("'{}' is new and has effects, and topic '{}' holds records already. Choose which of those records "
                    "get their effects: --effects-from beginning for all, now for none, or app:OLD for those that "
                    "application OLD has not handled",
                    plan_.app_id(), partition.first));
  }
  return at({}, time_before_all);
}

// The old application may be any Kafka consumer, and then only its group's offsets are known. If it has a ledger, it
// has run this program, and its state tells more exactly which records have had their effects.
EffectFences EffectsLedger::from_app(const std::string& app, const std::vector<kafka::TopicPartition>& inputs) {
  const Plan old = plan_.under(app);
  require_stopped(admin_, old);
  const kafka::Offsets offsets =
      kafka::GroupOffsets(settings_.kafka, app, kafka::GroupOffsets::Kind::stable).get(inputs);
  if (admin_.describe(old.ledger_topic())) {
    Inspection(old, settings_, admin_).require_record_of_effects();
    return fences_around_handled(old, id_of_, reader_->whole(), read_ledger(old, id_of_, reader_->whole()));
  }
  if (offsets.empty()) {
    throw Error(fmt::format("--effects-from: consumer group '{}' has no offsets for topic '{}'", app,
                            plan_.source_topics().front()));
  }
  return at(offsets, std::nullopt);
}

EffectFences EffectsLedger::at(const kafka::Offsets& offsets, std::optional<Time> time) const {
  if (!reader_) return {};
  std::map<std::string, EffectFence::Topic> topics;
  for (const std::string& topic : plan_.source_topics()) topics[topic].id = id_of_(topic);
  for (const auto& [partition, offset] : offsets) {
    std::vector<std::int64_t>& known = topics[partition.first].offsets;
    known.resize(partition.second);
    known.push_back(offset);
  }
  return fences_at(plan_, topics, time);
}

void EffectsLedger::write(const EffectFences& fences) {
  if (fences.empty()) return;
  kafka::provision_lasting_topics(admin_, plan_, settings_.topics);
  kafka::Publisher ledger(settings_.kafka, plan_.ledger_topic(), 1, kafka::largest_batch(admin_, plan_.ledger_topic()));
  write_ledger(fences, ledger);
  ledger.flush();
}

}  // namespace millrace::detail
