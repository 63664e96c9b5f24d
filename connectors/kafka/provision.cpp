#include <millrace/connectors/kafka/provision.hpp>

#include <fmt/format.h>

#include <millrace/core/error.hpp>
#include <millrace/core/log.hpp>

namespace millrace::detail::kafka {
namespace {

// With any other values, the broker's clean-up would remove what is still needed.
Properties required_config(bool is_changelog) {
  if (is_changelog) return {{"cleanup.policy", "compact"}};
  return {{"cleanup.policy", "delete"}, {"retention.ms", "-1"}, {"retention.bytes", "-1"}};
}

InternalTopic internal_topic(const std::string& name, bool is_changelog, const std::string& follows,
                             const TopicSettings& settings) {
  InternalTopic topic{{name, 0, settings.replication, required_config(is_changelog)}, is_changelog, follows};
  topic.is_per_task = is_changelog;
  for (const auto& [key, value] : settings.config) {
    const auto [place, added] = topic.spec.config.emplace(key, value);
    if (!added && place->second != value) {
      throw SetupError(fmt::format("--topic-config {}={} would lose data: topic '{}' needs {}={}", key, value, name,
                                   key, place->second));
    }
  }
  // Neither compaction nor purging frees the segment that is being written.
  topic.spec.config.emplace("segment.bytes", "67108864");
  return topic;
}

void check_existing(Admin& admin, const InternalTopic& topic, const TopicDescription& found, bool count_given) {
  const std::string& name = topic.spec.name;
  Properties config = admin.config(name);
  for (const auto& [key, value] : required_config(topic.is_changelog)) {
    if (config[key] == value) continue;
    throw Error(
        fmt::format("topic '{}' has {}={}, under which the broker's clean-up would lose {}. Set {}={} on it, "
                    "as the describe command shows",
                    name, key, config[key], topic.is_changelog ? "state" : "records", key, value));
  }
  if (topic.is_per_task && found.partitions < topic.spec.partitions) {
    throw Error(
        fmt::format("topic '{}' has {} partitions, but needs one for each of the {} of '{}'. If partitions were "
                    "added to that topic, add them here too",
                    name, found.partitions, topic.spec.partitions, topic.follows));
  }
  if (!topic.is_changelog && count_given && found.partitions != topic.spec.partitions) {
    throw Error(fmt::format(
        "topic '{}' has {} partitions, over which any state is spread, but {} is {}. Undo the "
        "change; or make the topics anew, without state, with the reset command; or carry the state over "
        "with 'state export', then 'state import' under another --app-id",
        name, found.partitions, topic.takes_flag ? "--partitions" : "the program's number", topic.spec.partitions));
  }
}

// The first input is the largest when an application starts, and stays the first for as long as it has state.
void check_sizes(const Subtopology& subtopology, const std::map<std::string, std::int32_t>& partitions) {
  const std::string& first = subtopology.inputs.front().topic;
  for (const PlannedInput& input : subtopology.inputs) {
    const std::int32_t count = partitions.at(input.topic);
    if (input.partitions == 0 ? count == partitions.at(first) : count <= partitions.at(first)) continue;
    throw Error(
        fmt::format("topic '{}' has {} partitions, but is read by the tasks of '{}', which has {}. Give them as many, "
                    "or start over under another --app-id",
                    input.topic, count, first, partitions.at(first)));
  }
}

}  // namespace

std::vector<InternalTopic> internal_topics(const Plan& plan, const TopicSettings& settings) {
  std::vector<InternalTopic> topics;
  for (const Subtopology& subtopology : plan.subtopologies()) {
    for (const PlannedInput& input : subtopology.inputs) {
      if (input.source) continue;
      const bool is_first = &input == &subtopology.inputs.front();
      const Subtopology& followed = is_first ? plan.subtopologies()[input.upstream] : subtopology;
      InternalTopic& topic =
          topics.emplace_back(internal_topic(input.topic, false, followed.inputs.front().topic, settings));
      topic.spec.partitions = std::get<RepartitionNode>(plan.graph().nodes[input.node].role).partitions;
      topic.takes_flag = is_first && topic.spec.partitions == 0;
    }
    topics.push_back(internal_topic(subtopology.changelog, true, subtopology.inputs.front().topic, settings));
    if (subtopology.resent.empty()) continue;
    InternalTopic& resent =
        topics.emplace_back(internal_topic(subtopology.resent, false, subtopology.inputs.front().topic, settings));
    resent.is_per_task = true;
    resent.spec.config.emplace("max.message.bytes", std::to_string(largest_resent_letter));
  }
  return topics;
}

std::vector<TopicSpec> lasting_topics(const Plan& plan, const TopicSettings& settings) {
  std::vector<TopicSpec> topics;
  for (const std::string& name : plan.dead_letter_topics())
    topics.push_back({name, 1, settings.replication, {{"retention.ms", "-1"}}});
  for (const std::string& name : plan.retry_topics()) topics.push_back({name, 1, settings.replication});
  if (!plan.effects().empty()) topics.push_back({plan.ledger_topic(), 1, settings.replication, required_config(false)});
  return topics;
}

void provision_lasting_topics(Admin& admin, const Plan& plan, const TopicSettings& settings) {
  for (const TopicSpec& spec : lasting_topics(plan, settings)) {
    if (const std::optional<TopicDescription> found = admin.describe(spec.name); !found) {
      log::info(fmt::format("created topic '{}' with {} partitions", spec.name, admin.create(spec).partitions));
    } else if (spec.name == plan.ledger_topic()) {
      check_existing(admin, {spec}, *found, false);
    }
  }
}

TopicDescription require_user_topic(Admin& admin, const std::string& topic, const TopicSettings& settings) {
  if (const std::optional<TopicDescription> found = admin.describe(topic)) return *found;
  if (!settings.create_user_topics) {
    throw Error(fmt::format("topic '{}' does not exist. Check its name, create it, or pass --create-topics", topic));
  }
  // Records carry their event time, so a time limit would delete history as soon as it was written.
  TopicDescription created = admin.create(
      {topic, settings.partitions.value_or(default_partitions), settings.replication, {{"retention.ms", "-1"}}});
  log::info(fmt::format("created topic '{}' with {} partitions", topic, created.partitions));
  return created;
}

void require_user_topics(Admin& admin, const Plan& plan, const TopicSettings& settings) {
  for (const std::string& topic : plan.source_topics()) require_user_topic(admin, topic, settings);
  for (const std::string& topic : plan.sink_topics()) require_user_topic(admin, topic, settings);
}

std::vector<TopicSpec> missing_internal_topics(Admin& admin, const Plan& plan, const TopicSettings& settings) {
  std::map<std::string, std::int32_t> partitions;
  for (const std::string& topic : plan.source_topics()) {
    const std::optional<TopicDescription> found = admin.describe(topic);
    partitions[topic] = found ? found->partitions : settings.partitions.value_or(default_partitions);
  }
  std::vector<TopicSpec> missing;
  for (InternalTopic& topic : internal_topics(plan, settings)) {
    const std::optional<TopicDescription> found = admin.describe(topic.spec.name);
    const bool count_given = topic.spec.partitions != 0 || (topic.takes_flag && settings.partitions);
    if (topic.spec.partitions == 0)
      topic.spec.partitions = count_given ? *settings.partitions : partitions[topic.follows];
    if (found) {
      check_existing(admin, topic, *found, count_given);
    } else {
      missing.push_back(topic.spec);
    }
    partitions[topic.spec.name] = found ? found->partitions : topic.spec.partitions;
  }
  for (const Subtopology& subtopology : plan.subtopologies()) check_sizes(subtopology, partitions);
  return missing;
}

void provision(Admin& admin, const Plan& plan, const TopicSettings& settings) {
  const std::vector<TopicSpec> missing = missing_internal_topics(admin, plan, settings);
  require_user_topics(admin, plan, settings);
  for (const TopicSpec& spec : missing) {
    log::info(fmt::format("created topic '{}' with {} partitions", spec.name, admin.create(spec).partitions));
  }
  provision_lasting_topics(admin, plan, settings);
}

}  // namespace millrace::detail::kafka
