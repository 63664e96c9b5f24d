#include <cctype>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/app/cluster/planning.hpp>
#include <millrace/app/commands/commands.hpp>

namespace millrace::detail {
namespace {

std::string label_of(const Plan& plan, std::size_t index) {
  const Node& node = plan.graph().nodes[index];
  const auto* repartition = std::get_if<RepartitionNode>(&node.role);
  return repartition == nullptr ? node.label : node.label + " from " + plan.repartition_topic(repartition->name);
}

// Returns the nodes from which a diagram draws an edge to this node. For a repartition topic, that is its writer.
std::vector<std::size_t> feeders_of(const Node& node) {
  if (const auto* repartition = std::get_if<RepartitionNode>(&node.role)) return {repartition->writer};
  std::vector<std::size_t> feeders;
  for (const Edge& edge : node.inputs) {
    if (feeders.empty() || feeders.back() != edge.from) feeders.push_back(edge.from);
  }
  return feeders;
}

// The format strings of one diagram language.
struct Notation {
  std::string_view head;
  std::string_view group;
  std::string_view node;
  std::string_view group_end;
  std::string_view edge;
  std::string_view tail;
  /// A character of a label, by its number.
  std::string_view escape;
};

constexpr Notation mermaid{
    "flowchart TD\n", "  subgraph s{} [\"{}\"]\n", "    n{}[\"{}\"]\n", "  end\n", "  n{} --> n{}\n", "", "#{};"};
constexpr Notation dot{"digraph topology {\n  node [shape=box];\n",
                       "  subgraph cluster_{} {{\n    label=\"{}\";\n",
                       "    n{} [label=\"{}\"];\n",
                       "  }\n",
                       "  n{} -> n{};\n",
                       "}\n",
                       "&#{};"};

// A label may quote a query, and so have any text.
std::string escaped_label(std::string_view label, const Notation& notation) {
  std::string text;
  for (const char byte : label) {
    const bool is_plain = std::iscntrl(static_cast<unsigned char>(byte)) == 0 &&
                          std::string_view(R"("#&<>\`)").find(byte) == std::string_view::npos;
    text += is_plain ? std::string(1, byte) : fmt::format(fmt::runtime(notation.escape), int{byte});
  }
  return text;
}

std::string draw(const Plan& plan, const Notation& notation) {
  std::string text(notation.head);
  for (const Subtopology& subtopology : plan.subtopologies()) {
    text += fmt::format(fmt::runtime(notation.group), subtopology.nodes.front(), subtopology.name);
    for (const std::size_t index : subtopology.nodes) {
      text += fmt::format(fmt::runtime(notation.node), index, escaped_label(label_of(plan, index), notation));
    }
    text += notation.group_end;
  }
  for (std::size_t index = 0; index < plan.graph().nodes.size(); ++index) {
    for (const std::size_t feeder : feeders_of(plan.graph().nodes[index])) {
      text += fmt::format(fmt::runtime(notation.edge), feeder, index);
    }
  }
  return text.append(notation.tail);
}

std::string list_nodes(const Plan& plan) {
  std::string text;
  for (const Subtopology& subtopology : plan.subtopologies()) {
    text += fmt::format("Sub-topology {}\n", subtopology.name);
    for (const std::size_t index : subtopology.nodes) {
      const std::vector<std::size_t> feeders = feeders_of(plan.graph().nodes[index]);
      text += fmt::format("  {:2}  {}", index, label_of(plan, index));
      text += feeders.empty() ? "\n" : fmt::format("  <- {}\n", fmt::join(feeders, ", "));
    }
  }
  return text;
}

std::string list_stores(const Plan& plan) {
  std::string text;
  for (const Subtopology& subtopology : plan.subtopologies()) {
    for (const StoreDescription& store : subtopology.stores) {
      text += fmt::format("  {}: {}{}\n", store.name, store.summary,
                          store.retention ? ", retained for " + to_string(*store.retention) : "");
    }
  }
  return text.empty() ? text : "\nStores\n" + text;
}

std::string list_user_topics(const Plan& plan) {
  std::string text = "\nInput topics\n";
  for (const Subtopology& subtopology : plan.subtopologies()) {
    for (const PlannedInput& input : subtopology.inputs) {
      if (!input.source) continue;
      const auto& [delay, idle] = std::pair(input.source->max_delay, input.source->idle_timeout);
      text += "  " + input.topic;
      if (input.time_based) {
        text += fmt::format(": max_delay {}, idle_timeout {}", delay ? to_string(*delay) : "not set",
                            !idle           ? "not set"
                            : idle == never ? "never"
                                            : to_string(*idle));
        if (input.follows_partitions()) text += ", idle_follows partitions";
      }
      text += '\n';
    }
  }
  text += "\nOutput topics\n";
  for (const std::string& topic : plan.sink_topics()) text += fmt::format("  {}\n", topic);
  if (plan.chooses_topics()) text += "  and those that records choose\n";
  return text;
}

std::string list_internal_topics(const Plan& plan, const kafka::TopicSettings& settings) {
  std::string text = "\nInternal topics, which 'run' creates unless they exist\n";
  for (const kafka::InternalTopic& topic : kafka::internal_topics(plan, settings)) {
    text +=
        fmt::format("  {}\n    partitions: {}\n    replication: {}\n    config:", topic.spec.name,
                    topic.spec.partitions != 0                ? std::to_string(topic.spec.partitions)
                    : topic.takes_flag && settings.partitions ? std::to_string(*settings.partitions)
                                                              : "as many as " + topic.follows,
                    topic.spec.replication ? std::to_string(*topic.spec.replication) : "as the most replicated input");
    for (const auto& [key, value] : topic.spec.config) text += fmt::format(" {}={}", key, value);
    std::string optional;
    for (const auto& [key, value] : topic.spec.tuning) {
      if (!topic.spec.config.contains(key)) optional += fmt::format(" {}={}", key, value);
    }
    if (!optional.empty()) text += "\n    optional config:" + optional;
    text += '\n';
  }
  return text;
}

std::string list_lasting_topics(const Plan& plan, const kafka::TopicSettings& settings) {
  std::string text;
  for (const TopicSpec& topic : kafka::lasting_topics(plan, settings)) {
    text += "  " + topic.name;
    for (const auto& [key, value] : topic.config) text += fmt::format(" {}={}", key, value);
    text += '\n';
  }
  return text.empty() ? text
                      : "\nTopics that 'reset' keeps, which 'run' creates unless they exist, with one partition and "
                        "the same replication\n" +
                            text;
}

}  // namespace

std::string describe(const Plan& plan, const Settings& settings) {
  if (settings.format == DescribeFormat::mermaid) return draw(plan, mermaid);
  if (settings.format == DescribeFormat::dot) return draw(plan, dot);
  return list_nodes(plan) + list_stores(plan) + list_user_topics(plan) + list_internal_topics(plan, settings.topics) +
         list_lasting_topics(plan, settings.topics) +
         (depends_on_topics(plan.graph()) && settings.kafka.brokers.empty()
              ? "\nThis assumes that all input topics have the same number of partitions. Pass --brokers to use the "
                "real numbers.\n"
              : "");
}

}  // namespace millrace::detail
