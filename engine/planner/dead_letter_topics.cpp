// The members of `Plan` that say where failed records go.
#include <set>

#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail {
namespace {

const ExternalCalls* calls_of(const Node& node) {
  const OperatorNode* op = node.as_operator();
  return op != nullptr && op->external_calls ? &*op->external_calls : nullptr;
}

}  // namespace

FailureTopics failure_topics_for(const std::string& topic, const SourceNode& source, const PlanOptions& options) {
  const auto first_of = [](const std::string& flag, const std::string& own, const std::string& usual) {
    return !flag.empty() ? flag : !own.empty() ? own : usual;
  };
  return {first_of(options.failures.dead_letter_topic, source.dead_letter_topic, topic + ".dlt"),
          first_of(options.failures.retry_topic, source.retry_topic, topic + ".retry")};
}

std::vector<const FailureTopics*> Plan::failure_topics_before(std::size_t node) const {
  std::vector<const FailureTopics*> found;
  for (const std::size_t index : upstream_of(node)) {
    const auto* source = std::get_if<SourceNode>(&graph_.nodes[index].role);
    if (source != nullptr) found.push_back(&failure_topics_.at(source->topic));
  }
  return found;
}

const FailureTopics& Plan::failure_topics(std::string_view origin, std::size_t node) const {
  const auto found = failure_topics_.find(origin);
  return found != failure_topics_.end() ? found->second : *failure_topics_before(node).front();
}

std::vector<std::string> Plan::dead_letter_topics() const {
  std::set<std::string> names;
  for (std::size_t node = 0; node < graph_.nodes.size(); ++node) {
    const bool is_source = std::holds_alternative<SourceNode>(graph_.nodes[node].role);
    if (is_source ? failures_.on_bad_record != OnBadRecord::dead_letter : calls_of(graph_.nodes[node]) == nullptr)
      continue;
    for (const FailureTopics* topics : failure_topics_before(node)) names.insert(topics->dead);
  }
  return {names.begin(), names.end()};
}

std::vector<std::string> Plan::retry_topics() const {
  std::set<std::string> names;
  for (std::size_t node = 0; node < graph_.nodes.size(); ++node) {
    const ExternalCalls* calls = calls_of(graph_.nodes[node]);
    if (calls == nullptr) continue;
    for (const FailureTopics* topics : failure_topics_before(node)) {
      for (const Duration delay : calls->retry_delays) names.insert(topics->retry_after(delay));
    }
  }
  return {names.begin(), names.end()};
}

bool Plan::uses_ledger() const {
  return std::ranges::any_of(graph_.nodes,
                             [](const Node& node) { return calls_of(node) != nullptr && calls_of(node)->uses_ledger; });
}

bool Plan::makes_calls() const {
  return std::ranges::any_of(graph_.nodes, [](const Node& node) { return calls_of(node) != nullptr; });
}

}  // namespace millrace::detail
