#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/app/cluster/effects.hpp>
#include <millrace/app/cluster/stopped_application.hpp>
#include <millrace/app/commands/commands.hpp>
#include <millrace/app/correction/orphans.hpp>
#include <millrace/app/correction/output_progress.hpp>
#include <millrace/app/correction/reset_note.hpp>
#include <millrace/engine/io/task_count.hpp>
#include <millrace/engine/source/input.hpp>

namespace millrace::detail {
namespace {

// Returns the internal topics that exist, with their present settings. They include the topics of stores that only
// earlier versions of the program had.
std::map<std::string, TopicSpec> topics_to_delete(const Plan& plan, const Inspection& inspection, kafka::Admin& admin) {
  std::set<std::string> names;
  for (const kafka::InternalTopic& topic : kafka::internal_topics(plan, {})) names.insert(topic.spec.name);
  for (const auto& [changelog, checkpoint] : inspection.checkpoints()) {
    names.insert(changelog.first);
    for (const StoreCheckpoint& store : checkpoint.stores) {
      names.insert({plan.changelog_topic(store.home), plan.repartition_topic(store.name)});
    }
  }
  std::map<std::string, TopicSpec> topics;
  for (const std::string& name : names) {
    const std::optional<kafka::TopicDescription> found = admin.describe(name);
    if (found) topics[name] = {name, found->partitions, found->replication, admin.config(name, true)};
  }
  return topics;
}

kafka::Offsets rewound_offsets(const Plan& plan, const Inspection& inspection, kafka::Admin& admin,
                               const StartFrom& to) {
  kafka::Offsets offsets;
  for (const SourceNode* source : plan.graph().sources()) {
    const bool by_time = to.kind == StartFrom::Kind::time && source->kind == SourceNode::Kind::stream;
    const std::vector<kafka::TopicPartition> partitions = inspection.partitions_of(source->topic);
    offsets.merge(by_time ? admin.offsets_at(partitions, to.time)
                          : admin.offsets(partitions, kafka::Admin::End::first));
  }
  return offsets;
}

// Deletes the `old` topics and creates the plan's internal topics again. Each keeps its partitions, replication and
// settings, unless flags give others. A topic that had fewer replicas than the inputs gets as many as they have.
void recreate(const Plan& plan, const kafka::TopicSettings& given, kafka::Admin& admin,
              std::map<std::string, TopicSpec> old) {
  const auto names = std::views::keys(old);
  admin.remove({names.begin(), names.end()});
  // Topics are created one at a time, because a changelog takes its number of partitions from its input topic.
  for (std::vector<TopicSpec> missing; !(missing = kafka::missing_internal_topics(admin, plan, given)).empty();) {
    TopicSpec& spec = missing.front();
    if (const auto was = old.find(spec.name); was != old.end()) {
      const auto is_open = [&](const kafka::InternalTopic& topic) {
        return topic.spec.name == spec.name && topic.takes_flag;
      };
      if (!given.partitions && std::ranges::any_of(kafka::internal_topics(plan, given), is_open))
        spec.partitions = was->second.partitions;
      if (!given.replication) spec.replication = std::max(spec.replication, was->second.replication);
      if (spec.replication != was->second.replication) was->second.config.erase("min.insync.replicas");
      // A managed service may report settings that it does not let clients set. As `tuning`, those are left out.
      for (const auto& [key, value] : was->second.config) spec.tuning[key] = value;
    }
    kafka::create_topic(admin, spec);
  }
}

// Otherwise stale rows would stay, and only a worker's log would say so.
void require_removable_orphans(ClusterAccess& cluster, const ResetNote& note) {
  const std::vector<std::string> obstacles = obstacles_to_orphan_removal(cluster, note);
  if (obstacles.empty()) return;
  throw Error(
      fmt::format("nothing has changed, because the reset could leave rows that the application no longer produces:\n"
                  "  {}\nTo keep those rows and delete the other orphans, add --keep-unknown-rows. To delete no rows "
                  "at all, add --keep-orphans",
                  fmt::join(obstacles, "\n  ")));
}

}  // namespace

void reset(const Plan& plan, const Settings& settings) {
  ClusterAccess cluster(plan, settings);
  kafka::Admin& admin = cluster.admin;
  kafka::require_user_topics(admin, plan, {});
  std::ignore = kafka::internal_topics(plan, settings.topics);  // Refuses wrong settings before any deletion.
  const Inspection inspection(plan, settings, admin);
  inspection.require_exists();
  if (const auto mismatch = inspection.other_program())
    throw Error(*mismatch + ", or reset with the program that last ran");
  require_stopped(admin, plan);
  inspection.require_record_of_effects();
  const std::map<std::string, TopicSpec> topics = topics_to_delete(plan, inspection, admin);
  kafka::Offsets offsets = rewound_offsets(plan, inspection, admin, settings.start_from);
  const bool writes_rows = std::ranges::any_of(planned_outputs(plan), &PlannedOutput::writes_rows);
  const bool removes_orphans = writes_rows && !settings.keep_orphans;
  const bool checks_orphans = removes_orphans && !settings.keep_unknown_rows;
  // Making the note reads all changelogs, so a dry run does that only for the check.
  std::optional<ResetNote> note;
  if (checks_orphans || (writes_rows && settings.confirmed))
    note = make_reset_note(cluster, inspection.checkpoints(), offsets);
  if (note && checks_orphans) require_removable_orphans(cluster, *note);
  for (const auto& [name, spec] : topics) {
    fmt::print("delete topic '{}', which has --partitions {} --replication {}", name, spec.partitions,
               spec.replication.value_or(0));
    for (const auto& [key, value] : spec.config) fmt::print(" --topic-config {}={}", key, value);
    fmt::print("\n");
  }
  for (const auto& [partition, offset] : offsets) {
    fmt::print("rewind topic '{}' partition {} to offset {}\n", partition.first, partition.second, offset);
  }
  EffectsLedger ledger(plan, settings, admin);
  const EffectFences fences = ledger.around_handled();
  for (const auto& [effect, fence] : fences)
    fmt::print("keep effect '{}' off for the input that has been handled\n", effect);
  if (removes_orphans) {
    fmt::print(
        "once the workers have caught up, delete the rows of read models and compacted topics that they have "
        "not written again\n");
  }
  for (const PlannedOutput& output : planned_outputs(plan)) {
    const std::optional<SinkDescription>& sink = output.nodes.front()->sink;
    if (sink && output.writes_rows() && admin.config_if_allowed(sink->topic)["cleanup.policy"] == "delete")
      fmt::print("keep all records of topic '{}', which is not compacted\n", sink->topic);
  }
  if (!settings.confirmed) return fmt::print("nothing has changed; to do this, add --yes\n");

  std::fflush(stdout);
  const std::int64_t generation = new_generation();
  if (note) {
    note->generation = generation;
    write_reset_note(cluster, *note);
  }
  ledger.write(fences);
  admin.remove_group(plan.app_id());
  recreate(plan, settings.topics, admin, topics);
  StoppedApplication application(plan, settings, admin);
  for (const auto [index, partition] : all_tasks(plan, application.topics())) {
    const Subtopology& subtopology = plan.subtopologies()[index];
    Checkpoint checkpoint{.generation = generation};
    for (const PlannedInput* input : subtopology.inputs_of(partition)) {
      checkpoint.inputs.push_back(first_checkpoint(plan, *input, application.topics().input(input->topic).traits(),
                                                   partition, offsets[{input->topic, partition}]));
    }
    application.write(subtopology, partition, checkpoint);
  }
  application.commit();
  fmt::print("'{}' has been reset. Its output topics are as they were, so results will be written again\n",
             plan.app_id());
}

}  // namespace millrace::detail
