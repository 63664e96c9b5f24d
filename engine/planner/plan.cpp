#include <millrace/engine/planner/plan.hpp>

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

#include <fmt/format.h>

#include <millrace/codec/text/text.hpp>
#include <millrace/core/error.hpp>
#include <millrace/engine/planner/passes.hpp>

namespace millrace::detail {
namespace {

// This is Kafka's rule for topic names. Store names and application ids must follow it too, because they become part of
// topic names.
bool is_name(const std::string& name) {
  return !name.empty() && name.size() <= 249 && name != "." && name != ".." &&
         name.find_first_not_of(name_characters) == std::string::npos;
}

void check_name(std::string_view what, const std::string& name) {
  if (!is_name(name)) {
    throw SetupError(
        fmt::format("'{}' cannot be the name of {}; use 1 to 249 letters, digits, '.', '_' and '-'", name, what));
  }
}

std::vector<std::size_t> feeders_of(const Node& node, bool across_repartitions) {
  const auto* repartition = std::get_if<RepartitionNode>(&node.role);
  if (repartition != nullptr && across_repartitions) return {repartition->writer};
  std::vector<std::size_t> feeders(node.inputs.size());
  std::ranges::transform(node.inputs, feeders.begin(), &Edge::from);
  return feeders;
}

// Walks the graph backward, and returns for each node what the nodes downstream need from it.
std::vector<PlannedInput> find_needs(const Graph& graph) {
  std::vector<PlannedInput> needs(graph.nodes.size());
  for (std::size_t index = graph.nodes.size(); index-- > 0;) {
    const Node& node = graph.nodes[index];
    PlannedInput& need = needs[index];
    const OperatorNode* op = node.as_operator();
    if (op != nullptr) {
      need.time_based |= op->time_based || op->ordering == Ordering::always;
      need.stateful |= !op->stores.empty();
      need.needs_keys = need.needs_keys && !op->rekeys;
    }
    for (int input = 0; const std::size_t feeder : feeders_of(node, true)) {
      const bool goes_by_key = op != nullptr && op->needs_keys && std::ranges::count(op->keyless_inputs, input) == 0;
      ++input;
      needs[feeder].time_based |= need.time_based;
      needs[feeder].stateful |= need.stateful;
      needs[feeder].needs_keys |= need.needs_keys || goes_by_key;
    }
  }
  return needs;
}

// Returns, for each node, the lowest index among the nodes that are connected to it.
std::vector<std::size_t> find_components(const Graph& graph, bool across_repartitions) {
  std::vector<std::size_t> first(graph.nodes.size());
  std::iota(first.begin(), first.end(), 0);
  for (std::size_t index = 0; index < first.size(); ++index) {
    for (const std::size_t feeder : feeders_of(graph.nodes[index], across_repartitions)) {
      const auto [low, high] = std::minmax({first[index], first[feeder]});
      std::ranges::replace(first, high, low);
    }
  }
  return first;
}

void apply_source_options(PlannedInput& input, const PlanOptions& options) {
  SourceNode& source = *input.source;
  if (options.max_delay) source.max_delay = options.max_delay;
  // The command line's idleness settings do not apply to a table that has no timeout of its own. Tables are often
  // quiet, and a timeout meant for streams would delay their joins.
  if (source.kind == SourceNode::Kind::stream || source.idle_timeout) {
    if (options.idle_timeout) source.idle_timeout = options.idle_timeout;
    source.idle_follows = options.idle_follows.value_or(source.idle_follows);
  }
  source.trust_future_times |= options.trust_future_times;
  source.trusts_partitions |= options.custom_partitioner;
  // A table's rows must keep their order even if a repartition follows.
  if (source.kind != SourceNode::Kind::stream && source.copartitioned.empty()) source.copartitioned = {source.topic};
  if (source.trusts_partitions || !input.stateful) source.copartitioned.clear();
  if (source.processing_time) {
    source.max_delay = Duration::zero();
    source.idle_timeout = Duration::zero();
    source.idle_follows = IdleFollows::clock;
  }
  if (source.kind != SourceNode::Kind::stream) {
    input.needs_keys = true;
    if (!source.idle_timeout) source.idle_timeout = std::chrono::seconds(1);
  }
  if (source.kind == SourceNode::Kind::reference_table) input.time_based = false;
  // If event times may be any distance ahead of Kafka's timestamps, the timestamps cannot show where a range begins.
  if (!source.trust_future_times) input.read_from = held_back(source.needed.from, range_margin);
  input.read_until = source.needed.until;
  if (options.topics && options.topics->contains(input.topic)) input.partitions = options.topics->at(input.topic);
}

Graph without_unneeded_nodes(const Graph& graph, const PlanOptions& options) {
  return graph.rewritten([&](Graph& made, Node node, std::size_t /*index*/) {
    const OperatorNode* op = node.as_operator();
    return op != nullptr && op->only_for_several_files && !options.has_several_files ? node.inputs.front()
                                                                                     : made.add(std::move(node));
  });
}

}  // namespace

bool is_internal_topic(std::string_view topic) {
  return topic.starts_with("__") || topic.ends_with("-changelog") || topic.ends_with("-repartition") ||
         topic.ends_with("-resent-letters") || topic.ends_with("-effects-ledger") || topic.ends_with("-reset-notes");
}

std::vector<const PlannedInput*> Subtopology::inputs_of(std::int32_t partition) const {
  std::vector<const PlannedInput*> found;
  for (const PlannedInput& input : inputs) {
    if (input.partitions == 0 || partition < input.partitions) found.push_back(&input);
  }
  return found;
}

Plan::Plan(const Graph& graph, const PlanOptions& options)
    : graph_(select_range(
          place_repartitions(expand_patterns(without_unneeded_nodes(graph, options), options), options.topics),
          options)),
      app_id_(options.app_id),
      failures_(options.failures),
      allow_partial_(options.allow_partial) {
  if (graph.nodes.empty()) throw SetupError("the topology is empty; start one with topology.stream<T>(\"topic\")");

  assign_meanings(graph.meanings, graph_);
  split_into_subtopologies(options);
  check_names();
}

Plan Plan::under(const std::string& app_id) const {
  Plan other = *this;
  other.app_id_ = app_id;
  const auto rename = [&](std::string& topic) {
    if (!topic.empty()) topic.replace(0, app_id_.size(), app_id);
  };
  for (Subtopology& part : other.subtopologies_) {
    rename(part.changelog);
    rename(part.resent);
    for (PlannedInput& input : part.inputs) {
      if (!input.source) rename(input.topic);
    }
  }
  return other;
}

void Plan::split_into_subtopologies(const PlanOptions& options) {
  const std::vector<PlannedInput> needs = find_needs(graph_);
  const std::vector<std::size_t> first = find_components(graph_, false);
  const std::vector<std::size_t> family = find_components(graph_, true);
  std::vector<std::size_t> part_of(first.size());
  for (std::size_t index = 0; index < first.size(); ++index) {
    if (first[index] == index) subtopologies_.emplace_back();
    part_of[index] = first[index] == index ? subtopologies_.size() - 1 : part_of[first[index]];
    Subtopology& part = subtopologies_[part_of[index]];
    part.nodes.push_back(index);

    Node& node = graph_.nodes[index];
    if (auto* op = std::get_if<OperatorNode>(&node.role)) {
      op->definition->check(graph_, *op);
      if (op->ordering == Ordering::on_demand)
        op->ordering = needs[index].time_based ? Ordering::always : Ordering::none;
      if (op->ordering == Ordering::always && op->queues != nullptr)
        require_whole(*op->queues, fmt::format("the queue of store '{}'", op->stores.front().name));
      part.stores.insert(part.stores.end(), op->stores.begin(), op->stores.end());
      continue;
    }
    PlannedInput& input = part.inputs.emplace_back(needs[index]);
    input.node = index;
    input.family = family[index];
    if (const auto* source = std::get_if<SourceNode>(&node.role)) {
      input.topic = source->topic;
      input.source = *source;
      apply_source_options(input, options);
      failure_topics_[input.topic] = failure_topics_for(input.topic, *source, options);
    } else {
      const auto& repartition = std::get<RepartitionNode>(node.role);
      input.topic = repartition_topic(repartition.name);
      input.upstream = part_of[repartition.writer];
      input.partitions = repartition.partitions;
    }
  }
  for (Subtopology& part : subtopologies_) choose_first_input(part, options.topics.value_or(TopicSizes()));
}

// The first input decides how a sub-topology's tasks are shared out among workers, and what its state is named. So an
// input that already has a changelog stays first, whatever inputs are added.
void Plan::choose_first_input(Subtopology& subtopology, const TopicSizes& topics) const {
  const auto name_of = [&](const PlannedInput& input) {
    return input.source ? input.topic : input.topic.substr(app_id_.size() + 1);
  };
  const auto first = std::ranges::max_element(subtopology.inputs, {}, [&](const PlannedInput& input) {
    return std::tuple(topics.contains(changelog_topic(name_of(input))), input.partitions, input.source.has_value());
  });
  std::rotate(subtopology.inputs.begin(), first, first + 1);
  subtopology.inputs.front().partitions = 0;
  subtopology.name = name_of(subtopology.inputs.front());
  subtopology.changelog = changelog_topic(subtopology.name);
  const auto retains_results = [&](std::size_t node) {
    const OperatorNode* op = graph_.nodes[node].as_operator();
    return op != nullptr && op->retains_results();
  };
  if (!dead_letter_topics().empty() || std::ranges::any_of(subtopology.nodes, retains_results))
    subtopology.resent = resent_topic(subtopology.name);
}

void Plan::check_names() const {
  check_name("an application (--app-id)", app_id_);
  std::set<std::string> stores;
  for (const Subtopology& part : subtopologies_) {
    for (const StoreDescription& store : part.stores) {
      check_name("a store", store.name);
      if (!stores.insert(store.name).second) {
        throw SetupError(
            fmt::format("two stores are named '{}'; give each a name of its own. Some operators add "
                        "stores to theirs, as NAME-rows, NAME-queue and NAME-versions",
                        store.name));
      }
    }
  }
  std::set<std::string> read;
  for (const Subtopology& part : subtopologies_) {
    for (const PlannedInput& input : part.inputs) {
      check_name("a topic", input.topic);
      if (read.insert(input.topic).second) continue;
      throw SetupError(fmt::format("topic '{}' is read twice; {}", input.topic,
                                   input.source ? "call stream() or table() once, and reuse its result"
                                                : "give each repartition and store a name of its own"));
    }
    check_name("a topic", part.changelog);
  }
  for (const std::string& topic : sink_topics()) check_name("a topic", topic);
  for (const std::vector<std::string>& topics : {dead_letter_topics(), retry_topics()}) {
    for (const std::string& topic : topics) {
      check_name("a topic", topic);
      if (read.contains(topic))
        throw SetupError(fmt::format("topic '{}' is an input, so it cannot take the records that fail", topic));
    }
  }
}

void Plan::check_sources(bool live) const {
  for (const Subtopology& part : subtopologies_) {
    for (const PlannedInput& input : part.inputs) {
      if (!input.source || !input.time_based) continue;
      const SourceNode& source = *input.source;
      if (!source.max_delay || (live && source.max_delay == unlimited)) {
        throw SetupError(fmt::format(
            "source '{}' feeds a window or something else that goes by event time, so it needs a {}max_delay: how far "
            "out of order its records may be. A longer one makes fewer records late, and every result wait longer. "
            "Pass --max-delay 5s, or set .max_delay in the source's options{}",
            source.topic, source.max_delay ? "limited " : "", live ? "" : "; in a replay it may be 'unlimited'"));
      }
      if (live && !source.idle_timeout) {
        throw SetupError(fmt::format(
            "source '{}' feeds a window or something else that goes by event time, so 'run' needs an idle_timeout. "
            "For most jobs, pass --idle-timeout 1m --idle-follows partitions: a partition that is quiet for that long "
            "follows those that still get records, and time stands still while all are quiet. With a duration alone it "
            "follows the wall clock: its last windows come out, but after a longer outage a producer's backlog is "
            "late. With --idle-timeout never, no backlog is late, but one quiet partition holds every window open. A "
            "source's options have .idle_timeout and .idle_follows too",
            source.topic));
      }
      if (source.max_delay != unlimited) check_duration("max_delay", *source.max_delay);
      if (source.idle_timeout && source.idle_timeout != never) check_duration("idle_timeout", *source.idle_timeout);
    }
  }
}

std::vector<std::string> Plan::source_topics() const {
  std::vector<std::string> topics;
  for (const SourceNode* source : graph_.sources()) topics.push_back(source->topic);
  return topics;
}

std::vector<std::string> Plan::sink_topics() const {
  std::vector<std::string> topics;
  for (const OperatorNode* op : graph_.operators()) {
    if (!op->sink || op->sink->topic.empty()) continue;
    if (std::ranges::count(topics, op->sink->topic) == 0) topics.push_back(op->sink->topic);
  }
  return topics;
}

std::vector<std::size_t> Plan::upstream_of(std::size_t node) const {
  std::set<std::size_t> found{node};
  for (std::size_t index = node + 1; index-- > 0;) {
    if (!found.contains(index)) continue;
    for (const std::size_t feeder : feeders_of(graph_.nodes[index], true)) found.insert(feeder);
  }
  return {found.begin(), found.end()};
}

bool Plan::chooses_topics() const {
  return std::ranges::any_of(graph_.operators(), [](const auto* op) { return op->sink && op->sink->topic.empty(); });
}

void Plan::check_chosen_topic(const std::string& topic) const {
  if (!is_name(topic) || is_internal_topic(topic)) {
    throw Error(fmt::format("the record has chosen '{}' as its topic, which is {}", excerpt(topic),
                            is_name(topic) ? "the name of an internal one" : "not a topic's name"));
  }
}

std::string Plan::changelog_topic(const std::string& name) const {
  return fmt::format("{}-{}-changelog", app_id_, name);
}

std::string Plan::repartition_topic(const std::string& name) const {
  return fmt::format("{}-{}-repartition", app_id_, name);
}

const Subtopology& Plan::subtopology_of(std::size_t node) const {
  return *std::ranges::find_if(subtopologies_,
                               [&](const Subtopology& each) { return std::ranges::count(each.nodes, node) > 0; });
}

std::optional<std::size_t> Plan::node_of_store(std::string_view name) const {
  for (const Node& node : graph_.nodes) {
    const OperatorNode* op = node.as_operator();
    if (op != nullptr && !op->stores.empty() && op->stores.front().name == name) return op->index;
  }
  return std::nullopt;
}

}  // namespace millrace::detail
