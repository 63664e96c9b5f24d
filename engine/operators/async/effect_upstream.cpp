#include <millrace/engine/operators/async/effect_upstream.hpp>

#include <algorithm>
#include <iterator>

namespace millrace::detail {
namespace {

// A source has a watermark only if it feeds an operator that uses event time.
bool is_fed_by_event_time(const Plan& plan, std::size_t node) {
  const std::vector<std::size_t> upstream = plan.upstream_of(node);
  return std::ranges::any_of(plan.subtopologies(), [&](const Subtopology& subtopology) {
    return std::ranges::any_of(subtopology.inputs, [&](const PlannedInput& input) {
      return input.source && (input.time_based || input.source->kind == SourceNode::Kind::reference_table) &&
             std::ranges::count(upstream, input.node) > 0;
    });
  });
}

}  // namespace

EffectUpstream::EffectUpstream(const Plan& plan, std::size_t effect)
    : name(plan.graph().operator_at({effect}).stores.front().name) {
  const std::vector<std::size_t> upstream = plan.upstream_of(effect);
  const auto has_no_watermark = [&](const Edge& edge) { return !is_fed_by_event_time(plan, edge.from); };
  for (const std::size_t index : upstream) {
    const Node& node = plan.graph().nodes[index];
    const auto* op = std::get_if<OperatorNode>(&node.role);
    if (op == nullptr) continue;
    waits_for_watermark |= op->emits_on_watermark();
    lacks_watermark |=
        node.inputs.size() > 1 && !op->follows_first_watermark && std::ranges::any_of(node.inputs, has_no_watermark);
    joins_ += op->pairs_origins ? 1 : 0;
    outer_joins_ += op->pairs_origins && op->emits_on_watermark() ? 1 : 0;
  }
  lacks_watermark &= waits_for_watermark;
  for (const Subtopology& subtopology : plan.subtopologies()) {
    for (const PlannedInput& input : subtopology.inputs) {
      leads_here[input.topic] = std::ranges::count(upstream, input.node) > 0;
      if (input.source) sources_.insert(input.topic);
    }
    for (const std::size_t node : subtopology.nodes) {
      const auto* op = std::get_if<OperatorNode>(&plan.graph().nodes[node].role);
      if (op != nullptr && !op->stores.empty())
        leads_here[op->stores.front().name] |= std::ranges::count(upstream, node) > 0;
    }
  }
}

Candidate EffectUpstream::candidate_of(const RecordInfo& info) const {
  Candidate candidate{.parts = {owned(info.origin)}, .effective_time = std::max(info.time, info.watermark)};
  std::vector<OwnedOrigin>& parts = candidate.parts;
  for (std::size_t next = 0; next < parts.size(); ++next) {
    if (sources_.contains(std::get<0>(parts[next]))) {
      std::ranges::move(partners_in(std::get<3>(parts[next])), std::back_inserter(parts));
    } else {
      // This part is the result of a window or a timer. Its branch starts with a key, and cannot be parsed.
      candidate.made_by_watermark = true;
    }
  }
  // After several joins, a pair may hold a record that found no partner in one of them.
  candidate.made_by_watermark |= outer_joins_ > 0 && (joins_ > 1 || parts.size() == 1);
  return candidate;
}

}  // namespace millrace::detail
