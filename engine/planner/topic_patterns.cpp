#include <algorithm>
#include <regex>

#include <fmt/format.h>

#include <millrace/engine/planner/passes.hpp>

namespace millrace::detail {
namespace {

bool is_written(const Graph& graph, const std::string& topic) {
  return std::ranges::any_of(graph.operators(), [&](const auto* op) { return op->sink && op->sink->topic == topic; });
}

// A pattern must not match the dead-letter and retry topics of the topics that it reads.
bool is_failure_topic_of(const std::vector<std::string>& sources, const SourceNode& pattern, const PlanOptions& options,
                         const std::string& topic) {
  return std::ranges::any_of(sources, [&](const std::string& source) {
    const FailureTopics names = failure_topics_for(source, pattern, options);
    return topic == names.dead || topic.starts_with(names.retry + ".");
  });
}

std::vector<std::string> matches_of(const SourceNode& source, const Graph& graph, const PlanOptions& options) {
  const std::optional<TopicSizes>& topics = options.topics;
  std::string pattern = source.topic;
  std::regex expression;
  try {
    expression.assign(pattern);
  } catch (const std::regex_error& error) {
    throw SetupError(fmt::format("the pattern '{}' is not a regular expression: {}", pattern, error.what()));
  }
  if (!topics) {
    std::ranges::replace_if(pattern, [](char c) { return name_characters.find(c) == std::string_view::npos; }, '_');
    return {"matching-" + pattern.substr(0, 100)};
  }
  std::vector<std::string> found;
  for (const auto& [topic, partitions] : *topics) {
    if (std::regex_match(topic, expression) && !is_internal_topic(topic) && !is_written(graph, topic)) {
      found.push_back(topic);
    }
  }
  // A topic's dead letters outlast it, so the names of matching topics that are gone count too.
  std::vector<std::string> sources = found;
  for (const std::string& topic : found) {
    for (const std::string_view suffix : {".dlt", ".retry."}) {
      const std::string stem = topic.substr(0, topic.rfind(suffix));
      if (stem != topic && std::regex_match(stem, expression)) sources.push_back(stem);
    }
  }
  std::erase_if(found, [&](const auto& topic) { return is_failure_topic_of(sources, source, options, topic); });
  if (found.empty()) throw SetupError(fmt::format("no topic's whole name matches the pattern '{}'", pattern));
  return found;
}

}  // namespace

Graph expand_patterns(const Graph& graph, const PlanOptions& options) {
  return graph.rewritten([&](Graph& made, Node node, std::size_t /*index*/) {
    const auto* pattern = std::get_if<SourceNode>(&node.role);
    if (pattern == nullptr || !pattern->is_pattern) return made.add(std::move(node));
    std::vector<Edge> sources;
    for (const std::string& topic : matches_of(*pattern, graph, options)) {
      SourceNode source = *pattern;
      source.topic = topic;
      source.is_pattern = false;
      // A topic with another number of partitions may match later, and that must not change which task holds a key's
      // state.
      source.keys = SourceNode::Keys::scattered;
      sources.push_back(made.add({"stream " + topic, {}, std::move(source)}));
    }
    return made.add_merge(std::move(sources));
  });
}

}  // namespace millrace::detail
