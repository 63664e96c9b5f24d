#include <millrace/connectors/kafka/admin/provision.hpp>

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/connectors/kafka/admin/replication.hpp>
#include <millrace/core/error.hpp>
#include <millrace/core/log.hpp>

namespace millrace::detail::kafka {
namespace {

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
  // Keep segments small, because neither compaction nor purging frees the segment that is being written.
  topic.spec.tuning.emplace("segment.bytes", "67108864");
  return topic;
}

void check_existing(Admin& admin, const InternalTopic& topic, const TopicDescription& found, bool count_given) {
  const std::string& name = topic.spec.name;
  const Properties config = admin.config(name);
  if (const std::optional<std::string> key = unsafe_setting(config, topic.is_changelog)) {
    throw Error(
        fmt::format("topic '{0}' has {1}={2}, under which the broker's clean-up would lose {3}. Set {1}={4} on it, "
                    "as the describe command shows",
                    name, *key, config.at(*key), topic.is_changelog ? "state" : "records",
                    required_config(topic.is_changelog).at(*key)));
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

// Checks that no input has more partitions than its sub-topology has tasks. The first input decides the number of
// tasks. It is the largest input when an application first starts, and stays first for as long as the application has
// state.
void check_sizes(const Subtopology& subtopology, const std::map<std::string, std::int32_t>& partitions) {
  const std::string& first = subtopology.inputs.front().topic;
  for (const PlannedInput& input : subtopology.inputs) {
    const std::int32_t count = partitions.at(input.topic);
    if (input.partitions == 0 ? count == partitions.at(first) : count <= partitions.at(first)) continue;
    throw Error(fmt::format(
        "topic '{}' has {} partitions, but is read by the tasks of '{}', which has {}. If the application has no "
        "state, give them as many. Otherwise leave the larger topic out, or start over under another --app-id",
        input.topic, count, first, partitions.at(first)));
  }
}

TopicSpec missing_user_topic(const std::string& topic, const TopicSettings& settings) {
  if (!settings.create_user_topics) {
    throw Error(fmt::format("topic '{}' does not exist. Check its name, create it, or pass --create-topics", topic));
  }
  // Records carry their event time, so a time limit would delete history as soon as it was written.
  return {topic, settings.partitions.value_or(default_partitions), settings.replication, {{"retention.ms", "-1"}}};
}

TopicDescription create_and_log(Admin& admin, const TopicSpec& spec) {
  TopicDescription created = create_topic(admin, spec);
  log::info(fmt::format("created topic '{}' with {} partitions and a replication of {}", spec.name, created.partitions,
                        created.replication));
  return created;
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
    resent.spec.tuning.emplace("max.message.bytes", std::to_string(largest_resent_record));
  }
  return topics;
}

std::vector<TopicSpec> lasting_topics(const Plan& plan, const TopicSettings& settings) {
  std::vector<TopicSpec> topics;
  for (const std::string& name : plan.dead_letter_topics())
    topics.push_back({name, 1, settings.replication, {{"retention.ms", "-1"}}});
  for (const std::string& name : plan.retry_topics()) topics.push_back({name, 1, settings.replication});
  if (plan.uses_ledger()) topics.push_back({plan.ledger_topic(), 1, settings.replication, required_config(false)});
  // Cleanup settings that are meant for internal topics could delete dead letters that nobody has read.
  Properties given = settings.config;
  for (const auto& [key, value] : required_config(false)) given.erase(key);
  for (TopicSpec& topic : topics) topic.config.insert(given.begin(), given.end());
  return topics;
}

TopicDescription create_topic(Admin& admin, TopicSpec spec) {
  for (std::vector<std::string> left_out;;) {
    TopicSpec tuned = spec;
    tuned.config.insert(spec.tuning.begin(), spec.tuning.end());
    try {
      TopicDescription created = admin.create(tuned);
      if (!left_out.empty()) {
        log::warning(
            fmt::format("topic '{}' was created without {}, as the broker had refused it with all its settings",
                        spec.name, fmt::join(left_out, ", ")));
      }
      return created;
    } catch (const NoAnswer&) {
      throw;
    } catch (const SystemFault& fault) {
      if (spec.tuning.empty()) throw;
      // Drop the setting that the error message names. Prefer the longest name, because one name may be part of
      // another. If the message names none, drop the two most important settings last.
      const auto suspicion = [refusal = std::string_view(fault.what())](const auto& setting) {
        const std::string& name = setting.first;
        return std::pair(refusal.find(name) != std::string_view::npos ? name.size() : 0,
                         name != "min.insync.replicas" && name != "max.message.bytes");
      };
      left_out.push_back(spec.tuning.extract(std::ranges::max_element(spec.tuning, {}, suspicion)).key());
    }
  }
}

void provision_lasting_topics(Admin& admin, const Plan& plan, const TopicSettings& settings) {
  InputReplication replication(admin, plan);
  for (TopicSpec& spec : lasting_topics(plan, settings)) {
    if (const std::optional<TopicDescription> found = admin.describe(spec.name); !found) {
      replication.apply_to(spec);
      create_and_log(admin, spec);
    } else if (spec.name == plan.ledger_topic()) {
      check_existing(admin, {spec}, *found, false);
    }
  }
}

TopicDescription require_user_topic(Admin& admin, const std::string& topic, const TopicSettings& settings) {
  if (const std::optional<TopicDescription> found = admin.describe(topic)) return *found;
  return create_and_log(admin, missing_user_topic(topic, settings));
}

void require_user_topics(Admin& admin, const Plan& plan, const TopicSettings& settings) {
  InputReplication replication(admin, plan);
  for (const std::vector<std::string>& topics : {plan.source_topics(), plan.sink_topics()}) {
    for (const std::string& topic : topics) {
      if (admin.describe(topic)) continue;
      TopicSpec spec = missing_user_topic(topic, settings);
      replication.apply_to(spec);
      create_and_log(admin, spec);
    }
  }
}

std::vector<TopicSpec> missing_internal_topics(Admin& admin, const Plan& plan, const TopicSettings& settings) {
  std::map<std::string, std::int32_t> partitions;
  for (const std::string& topic : plan.source_topics()) {
    const std::optional<TopicDescription> found = admin.describe(topic);
    partitions[topic] = found ? found->partitions : settings.partitions.value_or(default_partitions);
  }
  std::vector<TopicSpec> missing;
  InputReplication replication(admin, plan);
  for (InternalTopic& topic : internal_topics(plan, settings)) {
    const std::optional<TopicDescription> found = admin.describe(topic.spec.name);
    const bool count_given = topic.spec.partitions != 0 || (topic.takes_flag && settings.partitions);
    if (topic.spec.partitions == 0)
      topic.spec.partitions = count_given ? *settings.partitions : partitions[topic.follows];
    if (found) {
      check_existing(admin, topic, *found, count_given);
    } else {
      replication.apply_to(missing.emplace_back(topic.spec));
    }
    partitions[topic.spec.name] = found ? found->partitions : topic.spec.partitions;
  }
  for (const Subtopology& subtopology : plan.subtopologies()) check_sizes(subtopology, partitions);
  return missing;
}

void provision(Admin& admin, const Plan& plan, const TopicSettings& settings) {
  std::vector<TopicSpec> missing = missing_internal_topics(admin, plan, settings);
  require_user_topics(admin, plan, settings);
  InputReplication replication(admin, plan);
  for (TopicSpec& spec : missing) {
    if (!spec.replication) replication.apply_to(spec);  // The inputs have only just been created.
    create_and_log(admin, spec);
  }
  provision_lasting_topics(admin, plan, settings);
}

}  // namespace millrace::detail::kafka
