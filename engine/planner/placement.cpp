#include <map>
#include <set>

#include <fmt/format.h>

#include <millrace/engine/planner/passes.hpp>

namespace millrace::detail {
namespace {

// A scheme names the rule that decides which task gets a key. Two streams with the same scheme have each key in the
// same task.
//
// A source never has the same scheme as a repartition. That would need a guess at the producers' partitioner, and
// Kafka's clients have different defaults.
using Scheme = std::string;
const Scheme scattered;
const Scheme hashed = "hash";
// The writer of a routed repartition picks the tasks, so its records agree with any other scheme.
const Scheme routed_scheme = "delivery";

class Placement {
 public:
  Placement(const Graph& graph, const std::optional<TopicSizes>& topics) : graph_(graph), topics_(topics) {
    for (const Node& node : graph.nodes) {
      sources_.push_back(sources_behind(node));
      schemes_.push_back(std::visit([&](const auto& role) { return scheme_of(role, node); }, node.role));
    }
  }

  [[nodiscard]] Graph trimmed() const {
    Edge bypass;
    return graph_.rewritten([&](Graph& made, Node node, std::size_t index) {
      if (const auto* repartition = std::get_if<RepartitionNode>(&node.role)) {
        if (needless_.contains(index)) return bypass;
        if (!repartition->partials) {
          for (const ObjectType* type : {repartition->key_objects, repartition->value_objects})
            require_whole(type->layout(), fmt::format("the repartition for '{}'", repartition->name));
        }
      }
      if (auto* source = std::get_if<SourceNode>(&node.role); source != nullptr && groups_.contains(source->topic))
        source->copartitioned.assign(groups_.at(source->topic).begin(), groups_.at(source->topic).end());
      if (needless_writers_.contains(index)) return bypass = node.inputs.front();
      return made.add(std::move(node));
    });
  }

 private:
  using TopicSet = std::set<std::string>;

  // Returns the topics whose partitioning the node's records would still have if no repartition were needed before it.
  [[nodiscard]] TopicSet sources_behind(const Node& node) const {
    if (const auto* source = std::get_if<SourceNode>(&node.role)) return {source->topic};
    if (const auto* repartition = std::get_if<RepartitionNode>(&node.role))
      return repartition->use == RepartitionNode::Use::where_needed ? sources_[repartition->writer] : TopicSet();
    TopicSet topics;
    for (const Edge& edge : node.inputs) topics.insert(sources_[edge.from].begin(), sources_[edge.from].end());
    return topics;
  }

  void require_copartitioned(const TopicSet& topics) {
    TopicSet group = topics;
    for (const std::string& topic : topics) group.merge(groups_[topic]);
    for (const std::string& topic : group) groups_[topic] = group;
  }

  [[nodiscard]] Scheme scheme_of(const SourceNode& source, const Node& /*node*/) const {
    if (source.keys == SourceNode::Keys::scattered) return scattered;
    Scheme alone = "as topic " + source.topic;
    // With a key schema, a key's bytes start with a schema id, which may differ from one topic to another.
    if (source.keys == SourceNode::Keys::promised || source.schemas.key) return alone;
    const bool known = topics_ && topics_->contains(source.topic);
    // Two codecs that write the value-initialized key alike are assumed to write all keys alike.
    Scheme scheme = fmt::format("{} partitions by '{}' of keys like ", known ? topics_->at(source.topic) : 0,
                                source.custom_partitioner);
    try {
      source.write_key(nullptr, scheme);
    } catch (const std::exception&) {
      return alone;
    }
    return scheme;
  }

  // A repartition that may still be dropped has the scheme of its input.
  [[nodiscard]] Scheme scheme_of(const RepartitionNode& repartition, const Node& /*node*/) const {
    using Use = RepartitionNode::Use;
    if (repartition.use == Use::where_needed) return schemes_[repartition.writer];
    if (repartition.use == Use::apart) return "as " + repartition.name;
    return repartition.use == Use::by_key ? hashed : routed_scheme;
  }

  Scheme scheme_of(const OperatorNode& op, const Node& node) {
    std::set<Scheme> given;
    for (const Edge& edge : node.inputs) given.insert(schemes_[edge.from]);
    given.erase(routed_scheme);
    Scheme scheme = given.size() == 1 ? *given.begin() : scattered;
    const bool agree = scheme != scattered;
    for (const Edge& edge : node.inputs) {
      const auto* repartition = std::get_if<RepartitionNode>(&graph_.nodes[edge.from].role);
      if (repartition == nullptr || repartition->use != RepartitionNode::Use::where_needed) continue;
      if (agree || schemes_[edge.from] == hashed) {
        needless_.insert(edge.from);
        needless_writers_.insert(repartition->writer);
      }
      if (agree) {
        require_copartitioned(sources_.back());
      } else {
        scheme = hashed;
        sources_.back().clear();
      }
    }
    return op.rekeys ? scattered : scheme;
  }

  const Graph& graph_;
  const std::optional<TopicSizes>& topics_;
  std::vector<Scheme> schemes_;
  std::vector<TopicSet> sources_;
  /// For each topic whose partitioning something relies on, all the topics that must be co-partitioned with it.
  std::map<std::string, TopicSet> groups_;
  /// The reading and the writing ends of the repartitions to drop. Each reading end comes right after its writing end.
  std::set<std::size_t> needless_;
  std::set<std::size_t> needless_writers_;
};

}  // namespace

Graph place_repartitions(const Graph& graph, const std::optional<TopicSizes>& topics) {
  return Placement(graph, topics).trimmed();
}

}  // namespace millrace::detail
