#include <algorithm>
#include <map>
#include <vector>

#include <fmt/format.h>

#include <millrace/core/error.hpp>
#include <millrace/engine/planner/passes.hpp>

namespace millrace::detail {
namespace {

constexpr TimeRange no_records{time_after_all, time_before_all, time_before_all};

void widen(TimeRange& range, const TimeRange& more) {
  range = {std::min(range.from, more.from), std::max(range.to, more.to), std::max(range.until, more.until)};
}

class RangeSelection {
 public:
  RangeSelection(const Graph& graph, const PlanOptions& options) : graph_(graph), from_(options.from), to_(options.to) {
    for (const OperatorNode* op : graph.operators()) {
      if (options.recomputes_rows) {
        if (is_decided_by_windows(graph, *op)) trace({op->index}, {from_, to_}, false);
      } else if (op->sink) {
        filters_[op->index] = trace(graph.nodes[op->index].inputs.front(), {from_, to_}, true);
      }
    }
    // Records that no selected result depends on are dropped early, so that none of them is counted as late.
    for (const OperatorNode* op : graph.operators()) {
      if (op->judges_lateness) filters_[op->index] = records_within(needs_[op->index]);
    }
  }

  [[nodiscard]] Graph filtered() const {
    return graph_.rewritten([&](Graph& made, Node node, std::size_t index) {
      for (Edge& edge : node.inputs) {
        if (filters_.contains(index))
          edge = made.add_batch_step("range", edge, filters_.at(index), {.keeps_values = true});
      }
      if (auto* source = std::get_if<SourceNode>(&node.role)) source->needed = needs_[index];
      if (auto* op = std::get_if<OperatorNode>(&node.role)) op->given = needs_[index];
      return made.add(std::move(node));
    });
  }

 private:
  // Records which input the node at `edge`, and every node before it, needs in order to give `results`. If
  // `feeds_sink`, it returns the filter for that sink.
  BatchStep::Function trace(Edge edge, TimeRange results, bool feeds_sink) {
    const Node& node = graph_.nodes[edge.from];
    const OperatorNode* op = node.as_operator();
    if (op == nullptr) {
      widen(needs_[edge.from], results);
      const auto* repartition = std::get_if<RepartitionNode>(&node.role);
      return repartition != nullptr ? trace({repartition->writer}, results, feeds_sink) : records_within(results);
    }
    auto [records, filter] = op->definition->input_for(*op, {results, feeds_sink, from_, to_});
    // Beyond a node with several inputs, no single input's filter would suit all records.
    if (!filter && node.inputs.size() > 1) filter = records_within(results);
    widen(needs_[edge.from], records);
    for (int input = 0; input < std::ssize(node.inputs); ++input) {
      const bool is_table = std::ranges::count(op->table_inputs, input) > 0;
      const BatchStep::Function found =
          trace(node.inputs[input], is_table ? TimeRange() : records, feeds_sink && !filter);
      if (!filter) filter = found;
    }
    return filter;
  }

  const Graph& graph_;
  Time from_;
  Time to_;
  std::vector<TimeRange> needs_ = std::vector(graph_.nodes.size(), no_records);
  /// Indexed by the node before which the filter goes.
  std::map<std::size_t, BatchStep::Function> filters_;
};

bool is_made_from_windows(const Graph& graph, std::size_t index) {
  const Node& node = graph.nodes[index];
  if (const auto* repartition = std::get_if<RepartitionNode>(&node.role))
    return is_made_from_windows(graph, repartition->writer);
  const OperatorNode* op = node.as_operator();
  if (op == nullptr || op->depends_on_history()) return op != nullptr && op->reports_open_results;
  return std::ranges::all_of(node.inputs, [&](const Edge& edge) { return is_made_from_windows(graph, edge.from); });
}

}  // namespace

bool is_decided_by_windows(const Graph& graph, const OperatorNode& node) {
  return node.retains_results() || (node.writes_rows() && is_made_from_windows(graph, node.index));
}

Graph select_range(const Graph& graph, const PlanOptions& options) {
  const Time from = options.from;
  const Time to = options.to;
  if (from >= to) {
    throw SetupError(fmt::format("--from, {}, must be before --to, {}; as ages, --from is the greater", to_string(from),
                                 to_string(to)));
  }
  if (from == time_before_all && to == time_after_all) return graph;
  return RangeSelection(graph, options).filtered();
}

}  // namespace millrace::detail
