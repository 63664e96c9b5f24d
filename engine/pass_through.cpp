#include <millrace/engine/pass_through.hpp>

#include <algorithm>
#include <array>
#include <set>

#include <millrace/engine/keys/key_origins.hpp>

namespace millrace::detail {
namespace {

// The operators that pass values on as they came. A label is one of these, and perhaps a name.
constexpr auto value_keeping_operators = std::to_array<std::string_view>(
    {"branch", "deduplicate", "effect", "filter", "in time order", "limit rate", "merge", "peek", "range", "rekey",
     "repartition", "table", "to_stream", "to_table"});

bool keeps_values(std::string_view label) {
  return std::ranges::any_of(value_keeping_operators, [&](std::string_view kind) {
    return label.starts_with(kind) && (label.size() == kind.size() || label[kind.size()] == ' ');
  });
}

bool carries_raw_values(const Graph& graph, Edge edge) {
  // Every node comes after those that feed it, so taking the last first visits each once.
  for (std::set<std::size_t> pending{edge.from}; !pending.empty();) {
    const Node& node = graph.nodes[pending.extract(std::prev(pending.end())).value()];
    if (const auto* source = std::get_if<SourceNode>(&node.role)) {
      if (!source->schemas.has_raw_values) return false;
    } else if (const auto* repartition = std::get_if<RepartitionNode>(&node.role)) {
      pending.insert(repartition->writer);
    } else if (keeps_values(node.label)) {
      for (const Edge& input : node.inputs) pending.insert(input.from);
    } else {
      return false;
    }
  }
  return true;
}

bool carries_raw_keys(const Graph& graph, Edge edge) {
  return std::ranges::all_of(key_origins(graph, edge), [](const Node* origin) {
    const auto* source = std::get_if<SourceNode>(&origin->role);
    return source != nullptr && source->keys == SourceNode::Keys::own && source->schemas.has_raw_keys;
  });
}

}  // namespace

PassThrough pass_through_to(const Graph& graph, const OperatorNode& sink) {
  PassThrough found{sink.sink->schemas.has_raw_keys, sink.sink->schemas.has_raw_values};
  for (const Node& node : graph.nodes) {
    if (std::get_if<OperatorNode>(&node.role) != &sink) continue;
    for (const Edge& input : node.inputs) {
      found.keys = found.keys && carries_raw_keys(graph, input);
      found.values = found.values && carries_raw_values(graph, input);
    }
  }
  return found;
}

}  // namespace millrace::detail
