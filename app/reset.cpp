#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <millrace/app/commands.hpp>
#include <millrace/app/stopped_application.hpp>
#include <millrace/engine/input.hpp>
#include <millrace/engine/task.hpp>

namespace millrace::detail {
namespace {

// The plan's internal topics that exist, and those of stores that earlier versions of the program had.
std::vector<std::string> topics_to_delete(const Plan& plan, const Inspection& inspection, kafka::Admin& admin) {
  std::set<std::string> names;
  for (const kafka::InternalTopic& topic : kafka::internal_topics(plan, {})) names.insert(topic.spec.name);
  for (const auto& [changelog, checkpoint] : inspection.checkpoints()) {
    for (const StoreCheckpoint& store : checkpoint.stores) {
      const std::string home = fmt::format("{}-{}", plan.app_id(), store.home);
      names.insert(home + "-changelog");
      if (home == plan.repartition_topic(store.name)) names.insert(home);
    }
  }
  std::erase_if(names, [&](const std::string& name) { return !admin.describe(name); });
  return {names.begin(), names.end()};
}

kafka::Offsets rewound_offsets(const Plan& plan, const Inspection& inspection, kafka::Admin& admin,
                               const StartFrom& to) {
  kafka::Offsets offsets;
  for (const std::string& topic : plan.source_topics()) {
    for (const kafka::TopicPartition& partition : inspection.partitions_of(topic)) {
      offsets[partition] = to.kind == StartFrom::Kind::time ? admin.offset_at(partition, to.time)
                                                            : admin.offset(partition, kafka::Admin::End::first);
    }
  }
  return offsets;
}

// The topics come back with the replication and settings that they had, unless the flags give others.
void recreate(const Plan& plan, const Settings& settings, kafka::Admin& admin, const std::vector<std::string>& topics) {
  std::map<std::string, TopicSpec> old;
  for (const std::string& name : topics) {
    old[name] = {.replication = admin.describe(name)->replication, .config = admin.config(name, true)};
  }
  admin.remove(topics);
  for (TopicSpec& spec : kafka::missing_internal_topics(admin, plan, settings.topics)) {
    if (!spec.replication) spec.replication = old[spec.name].replication;
    spec.config.merge(old[spec.name].config);
    admin.create(spec);
  }
}

}  // namespace

void reset(const Plan& plan, const Settings& settings) {
  kafka::Admin admin(settings.kafka);
  kafka::require_user_topics(admin, plan, {});
  std::ignore = kafka::internal_topics(plan, settings.topics);  // Wrong settings are refused while all is still there.
  const Inspection inspection(plan, settings, admin);
  require_stopped(admin, plan);
  const std::vector<std::string> topics = topics_to_delete(plan, inspection, admin);
  kafka::Offsets offsets = rewound_offsets(plan, inspection, admin, settings.start_from);
  for (const std::string& topic : topics) fmt::print("delete topic '{}'\n", topic);
  for (const auto& [partition, offset] : offsets) {
    fmt::print("rewind topic '{}' partition {} to offset {}\n", partition.first, partition.second, offset);
  }
  if (!settings.confirmed) return fmt::print("nothing has changed; to do this, add --yes\n");

  admin.remove_group(plan.app_id());
  recreate(plan, settings, admin, topics);
  StoppedApplication application(plan, settings, admin);
  for (const auto [index, partition] : all_tasks(plan, application.topics())) {
    const Subtopology& subtopology = plan.subtopologies()[index];
    Checkpoint checkpoint;
    for (const PlannedInput& input : subtopology.inputs) {
      checkpoint.inputs.push_back(first_checkpoint(plan, input, application.topics().input(input.topic).traits(),
                                                   partition, offsets[{input.topic, partition}]));
    }
    application.write(subtopology, partition, checkpoint);
  }
  application.commit();
  fmt::print("'{}' has been reset. Its output topics are as they were, so results will be written again\n",
             plan.app_id());
}

}  // namespace millrace::detail
