#include <millrace/connectors/kafka/admin/replication.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/connectors/kafka/admin/provision.hpp>

namespace millrace::detail::kafka {

void InputReplication::look_at_inputs() {
  std::string most_replicated;
  for (const std::string& topic : plan_.source_topics()) {
    const std::optional<TopicDescription> found = admin_.describe(topic);
    if (!found || found->replication <= replicas_) continue;
    replicas_ = found->replication;
    most_replicated = topic;
  }
  if (replicas_ > 0) least_in_sync_ = limit_in(admin_.config_if_allowed(most_replicated), "min.insync.replicas");
}

// With fewer than two replicas in sync, the loss of one broker could lose acknowledged commits. Kafka's own transaction
// log requires two of three by default, so requiring the same makes a worker no less available.
void InputReplication::apply_to(TopicSpec& spec) {
  if (replicas_ == 0) look_at_inputs();
  if (!spec.replication && replicas_ > 0) spec.replication = replicas_;
  if (!spec.replication) return;
  const std::int64_t replicas = *spec.replication;
  if (!least_in_sync_ && replicas < 3) return;
  // If the topic has fewer replicas than the input, it must still tolerate the failure of one.
  const std::int64_t most = replicas < replicas_ ? std::max<std::int64_t>(1, replicas - 1) : replicas;
  const std::int64_t in_sync = std::clamp<std::int64_t>(least_in_sync_.value_or(1), replicas >= 3 ? 2 : 1, most);
  if (!spec.config.contains("min.insync.replicas")) spec.tuning["min.insync.replicas"] = std::to_string(in_sync);
}

std::vector<std::string> replicated_topics(const Plan& plan) {
  std::vector<std::string> names = plan.source_topics();
  for (const InternalTopic& topic : internal_topics(plan, {})) names.push_back(topic.spec.name);
  for (const TopicSpec& topic : lasting_topics(plan, {})) names.push_back(topic.name);
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

Descriptions describe_replicated_topics(Admin& admin, const Plan& plan) {
  Descriptions topics;
  for (const std::string& name : replicated_topics(plan)) {
    if (const std::optional<TopicDescription> found = admin.describe(name)) topics[name] = *found;
  }
  return topics;
}

std::map<std::string, std::int32_t> missing_replicas(const Plan& plan, const Descriptions& topics) {
  const std::vector<std::string> inputs = plan.source_topics();
  std::int32_t wanted = 0;
  for (const std::string& input : inputs) {
    if (topics.contains(input)) wanted = std::max(wanted, topics.at(input).replication);
  }
  std::map<std::string, std::int32_t> missing;
  for (const auto& [name, topic] : topics) {
    if (std::ranges::count(inputs, name) == 0) missing[name] = std::max(0, wanted - topic.replication);
  }
  return missing;
}

std::vector<std::string> replication_warnings(const Plan& plan, const Descriptions& topics) {
  std::vector<std::string> warnings;
  for (const auto& [name, missing] : missing_replicas(plan, topics)) {
    if (missing == 0) continue;
    const std::int32_t replicas = topics.at(name).replication;
    warnings.push_back(
        fmt::format("topic '{}' has a replication of {}, and the inputs have {}, so a broker failure that the inputs "
                    "survive could lose its records. Add replicas with kafka-reassign-partitions.sh",
                    name, replicas, replicas + missing));
  }
  return warnings;
}

}  // namespace millrace::detail::kafka
