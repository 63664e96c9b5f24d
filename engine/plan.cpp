#include <millrace/engine/plan.hpp>

#include <algorithm>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include <millrace/core/error.hpp>
#include <millrace/engine/range.hpp>

namespace millrace::detail {
namespace {

// Kafka's rule for topics, which store names and application ids become part of.
void check_name(std::string_view what, const std::string& name) {
  constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
  if (name.empty() || name.size() > 249 || name == "." || name == ".." ||
      name.find_first_not_of(allowed) != std::string::npos) {
    throw SetupError(
        fmt::format("'{}' cannot be the name of {}; use 1 to 249 letters, digits, '.', '_' and '-'", name, what));
  }
}

// What each node's descendants need of it, found by walking the graph backward.
std::vector<PlannedInput> find_needs(const Graph& graph) {
  std::vector<PlannedInput> needs(graph.nodes.size());
  for (std::size_t index = graph.nodes.size(); index-- > 0;) {
    const Node& node = graph.nodes[index];
    PlannedInput& need = needs[index];
    if (const auto* op = std::get_if<OperatorNode>(&node.role)) {
      need.time_based |= op->time_based;
      need.stateful |= op->store.has_value();
      need.needs_keys = op->trusts_partitioning || (need.needs_keys && !op->rekeys);
    }
    const auto pass_to = [&](PlannedInput& parent) {
      parent.time_based |= need.time_based;
      parent.stateful |= need.stateful;
    };
    if (const auto* repartition = std::get_if<RepartitionNode>(&node.role)) pass_to(needs[repartition->writer]);
    for (const Edge& edge : node.inputs) {
      pass_to(needs[edge.from]);
      needs[edge.from].needs_keys |= need.needs_keys;
    }
  }
  return needs;
}

// For each node, the first node of those connected to it.
std::vector<std::size_t> find_components(const Graph& graph) {
  std::vector<std::size_t> first(graph.nodes.size());
  std::iota(first.begin(), first.end(), 0);
  for (std::size_t index = 0; index < first.size(); ++index) {
    for (const Edge& edge : graph.nodes[index].inputs) {
      const auto [low, high] = std::minmax({first[index], first[edge.from]});
      std::ranges::replace(first, high, low);
    }
  }
  return first;
}

}  // namespace

Plan::Plan(const Graph& graph, const PlanOptions& options)
    : graph_(select_range(graph, options.from, options.to)), app_id_(options.app_id) {
  if (graph.nodes.empty()) throw SetupError("the topology is empty; start one with topology.stream<T>(\"topic\")");
  cut(options);
  check_names();
}

void Plan::cut(const PlanOptions& options) {
  const std::vector<PlannedInput> needs = find_needs(graph_);
  const std::vector<std::size_t> first = find_components(graph_);
  std::vector<std::size_t> part_of(first.size());
  for (std::size_t index = 0; index < first.size(); ++index) {
    if (first[index] == index) subtopologies_.emplace_back();
    part_of[index] = first[index] == index ? subtopologies_.size() - 1 : part_of[first[index]];
    Subtopology& part = subtopologies_[part_of[index]];
    part.nodes.push_back(index);

    const Node& node = graph_.nodes[index];
    if (const auto* op = std::get_if<OperatorNode>(&node.role)) {
      if (op->store) part.stores.push_back(*op->store);
      continue;
    }
    PlannedInput& input = part.inputs.emplace_back(needs[index]);
    input.node = index;
    if (const auto* source = std::get_if<SourceNode>(&node.role)) {
      input.topic = source->topic;
      input.source = *source;
      if (options.max_delay) input.source->max_delay = options.max_delay;
      if (options.idle_timeout) input.source->idle_timeout = options.idle_timeout;
      input.source->trust_future_times |= options.trust_future_times;
      // Where times may run ahead of Kafka's timestamps by any amount, those say nothing of where a range begins.
      if (!input.source->trust_future_times) input.read_from = held_back(source->needed.from, range_margin);
      input.read_until = source->needed.until;
    } else {
      const auto& repartition = std::get<RepartitionNode>(node.role);
      input.topic = repartition_topic(repartition.name);
      input.upstream = part_of[repartition.writer];
    }
    if (part.name.empty()) {
      part.name = input.source ? input.topic : input.topic.substr(app_id_.size() + 1);
      part.changelog = changelog_topic(part.name);
    }
  }
}

void Plan::check_names() const {
  check_name("an application (--app-id)", app_id_);
  std::set<std::string> stores;
  for (const Subtopology& part : subtopologies_) {
    for (const StoreDescription& store : part.stores) {
      check_name("a store", store.name);
      if (!stores.insert(store.name).second) {
        throw SetupError(fmt::format("two stores are named '{}'; give each aggregate a name of its own", store.name));
      }
    }
  }
  std::set<std::string> read;
  for (const Subtopology& part : subtopologies_) {
    for (const PlannedInput& input : part.inputs) {
      check_name("a topic", input.topic);
      if (!read.insert(input.topic).second) {
        throw SetupError(fmt::format("topic '{}' is read twice; call stream() once and reuse its result", input.topic));
      }
    }
    check_name("a topic", part.changelog);
  }
  for (const std::string& topic : sink_topics()) check_name("a topic", topic);
}

void Plan::check_sources(bool live) const {
  for (const Subtopology& part : subtopologies_) {
    for (const PlannedInput& input : part.inputs) {
      if (!input.source || !input.time_based) continue;
      const SourceNode& source = *input.source;
      if (!source.max_delay || (live && source.max_delay == unlimited)) {
        throw SetupError(fmt::format(
            "source '{}' feeds a window, so it needs a {}max_delay: how far out of order its records may be. A longer "
            "one makes fewer records late, and every result wait longer. Pass --max-delay 5s, or set .max_delay in "
            "stream(){}",
            source.topic, source.max_delay ? "limited " : "", live ? "" : "; in a replay it may be 'unlimited'"));
      }
      if (live && !source.idle_timeout) {
        throw SetupError(fmt::format(
            "source '{}' feeds a window, so 'run' needs an idle_timeout. With a duration, a partition that is quiet "
            "for that long follows the wall clock: its last windows come out, but after a longer outage a producer's "
            "backlog is late. With 'never', no backlog is late, but one quiet partition holds every window open. Pass "
            "--idle-timeout 1m or --idle-timeout never, or set .idle_timeout in stream()",
            source.topic));
      }
      if (source.max_delay != unlimited) check_duration("max_delay", *source.max_delay);
      if (source.idle_timeout && source.idle_timeout != never) check_duration("idle_timeout", *source.idle_timeout);
    }
  }
}

std::vector<std::string> Plan::source_topics() const {
  std::vector<std::string> topics;
  for (const Node& node : graph_.nodes) {
    if (const auto* source = std::get_if<SourceNode>(&node.role)) topics.push_back(source->topic);
  }
  return topics;
}

std::vector<std::string> Plan::sink_topics() const {
  std::vector<std::string> topics;
  for (const Node& node : graph_.nodes) {
    const auto* op = std::get_if<OperatorNode>(&node.role);
    if (op != nullptr && !op->sink.empty() && std::ranges::count(topics, op->sink) == 0) topics.push_back(op->sink);
  }
  return topics;
}

std::string Plan::changelog_topic(const std::string& name) const {
  return fmt::format("{}-{}-changelog", app_id_, name);
}

std::string Plan::repartition_topic(const std::string& name) const {
  return fmt::format("{}-{}-repartition", app_id_, name);
}

}  // namespace millrace::detail
