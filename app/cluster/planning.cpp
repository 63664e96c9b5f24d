#include <millrace/app/cluster/planning.hpp>

#include <algorithm>

namespace millrace::detail {
namespace {

bool is_pattern(const Node& node) {
  const auto* source = std::get_if<SourceNode>(&node.role);
  return source != nullptr && source->is_pattern;
}

// Topics on Kafka count with their partitions, so that a replay relies on their keys just where a run would.
TopicSizes topics_for_replay(const Graph& graph, const Settings& settings) {
  TopicSizes topics;
  for (const std::string& input : settings.inputs) topics[input.substr(0, input.find('='))] = 0;
  const bool reads_kafka = std::ranges::any_of(graph.nodes, [&](const Node& node) {
    const auto* source = std::get_if<SourceNode>(&node.role);
    return source != nullptr && !topics.contains(source->topic);
  });
  if (reads_kafka && !settings.kafka.brokers.empty()) topics.merge(kafka::Admin(settings.kafka).topics());
  return topics;
}

TopicSizes topics_on_cluster(const Graph& graph, const Settings& settings) {
  TopicSizes topics = kafka::Admin(settings.kafka).topics();
  for (const Node& node : graph.nodes) {
    const auto* source = std::get_if<SourceNode>(&node.role);
    if (source == nullptr || source->is_pattern) continue;
    topics.emplace(source->topic, settings.topics.partitions.value_or(kafka::default_partitions));
  }
  return topics;
}

}  // namespace

bool depends_on_topics(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [](const Node& node) {
    const auto* op = std::get_if<OperatorNode>(&node.role);
    return is_pattern(node) || (node.inputs.size() > 1 && !op->is_output);
  });
}

Plan make_plan(const Graph& graph, const Settings& settings) {
  const bool is_replay = settings.command == Command::replay;
  if (!depends_on_topics(graph) || (!is_replay && settings.kafka.brokers.empty())) return {graph, settings.plan};
  // What is wrong whatever the topics are is told without a wait for the cluster.
  if (settings.command == Command::run) Plan(graph, settings.plan).check_sources(true);
  PlanOptions options = settings.plan;
  options.topics = is_replay ? topics_for_replay(graph, settings) : topics_on_cluster(graph, settings);
  return {graph, options};
}

}  // namespace millrace::detail
