#include <millrace/app/cluster/planning.hpp>

#include <algorithm>

#include <millrace/engine/recovery/compatibility.hpp>

namespace millrace::detail {
namespace {

// A topic that is read from files is listed with zero partitions. A topic on Kafka is listed with its real number, so
// that a replay relies on its partitioning exactly where a live run would.
TopicSizes topics_for_replay(const Graph& graph, const Settings& settings) {
  TopicSizes topics;
  for (const std::string& input : settings.inputs) topics[input.substr(0, input.find('='))] = 0;
  const auto has_file = [&](const SourceNode* source) { return topics.contains(source->topic); };
  const bool reads_kafka = !std::ranges::all_of(graph.sources(), has_file);
  if (reads_kafka && !settings.kafka.brokers.empty()) topics.merge(kafka::Admin(settings.kafka).topics());
  return topics;
}

TopicSizes topics_on_cluster(const Graph& graph, const Settings& settings) {
  TopicSizes topics = kafka::Admin(settings.kafka).topics();
  const std::int32_t partitions = settings.topics.partitions.value_or(kafka::default_partitions);
  for (const SourceNode* source : graph.sources()) {
    if (!source->is_pattern) topics.emplace(source->topic, partitions);
  }
  return topics;
}

}  // namespace

bool depends_on_topics(const Graph& graph) {
  const auto combines_inputs = [](const Node& node) {
    return node.inputs.size() > 1 && !node.as_operator()->is_output;
  };
  return std::ranges::any_of(graph.sources(), &SourceNode::is_pattern) ||
         std::ranges::any_of(graph.nodes, combines_inputs);
}

Plan make_plan(const Graph& built, const Settings& settings) {
  Graph graph = built;
  if (!settings.revision.empty()) graph.meanings.push_back({std::string(revision_meaning), settings.revision, {}});
  const bool is_replay = settings.command == Command::replay;
  if (!depends_on_topics(graph) || (!is_replay && settings.kafka.brokers.empty())) return {graph, settings.plan};
  // Errors that do not depend on the topics are reported first, without waiting for the cluster.
  if (settings.command == Command::run) Plan(graph, settings.plan).check_sources(true);
  PlanOptions options = settings.plan;
  options.topics = is_replay ? topics_for_replay(graph, settings) : topics_on_cluster(graph, settings);
  return {graph, options};
}

}  // namespace millrace::detail
