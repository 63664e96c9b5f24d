#include <millrace/app/correction/output_progress.hpp>

#include <algorithm>
#include <set>

namespace millrace::detail {
namespace {

std::set<std::size_t> nodes_feeding(const PlannedOutput& output, const Plan& plan) {
  std::set<std::size_t> feeding;
  for (const OperatorNode* node : output.nodes)
    std::ranges::copy(plan.upstream_of(node->index), std::inserter(feeding, feeding.end()));
  return feeding;
}

}  // namespace

bool PlannedOutput::writes_rows() const { return std::ranges::all_of(nodes, &OperatorNode::writes_rows); }

bool PlannedOutput::is_decided_by_windows(const Plan& plan) const {
  return std::ranges::all_of(
      nodes, [&](const OperatorNode* node) { return detail::is_decided_by_windows(plan.graph(), *node); });
}

std::vector<const SourceNode*> PlannedOutput::sources(const Plan& plan) const {
  std::vector<const SourceNode*> found;
  for (const std::size_t index : nodes_feeding(*this, plan)) {
    if (const auto* source = std::get_if<SourceNode>(&plan.graph().nodes[index].role)) found.push_back(source);
  }
  return found;
}

UpstreamWindows PlannedOutput::windows(const Plan& plan) const {
  UpstreamWindows found;
  for (const std::size_t index : nodes_feeding(*this, plan)) {
    if (const OperatorNode* op = plan.graph().nodes[index].as_operator()) found.add(*op);
  }
  return found;
}

bool PlannedOutput::uses_processing_time(const Plan& plan) const {
  return std::ranges::any_of(sources(plan), &SourceNode::processing_time);
}

std::vector<PlannedOutput> planned_outputs(const Plan& plan) {
  std::vector<PlannedOutput> outputs;
  for (const OperatorNode* op : plan.graph().operators()) {
    if (!op->sink && !op->writes_rows() && !op->retains_results()) continue;
    const std::string& label = plan.graph().nodes[op->index].label;
    const auto known = std::ranges::find(outputs, label, &PlannedOutput::label);
    (known != outputs.end() ? *known : outputs.emplace_back(label)).nodes.push_back(op);
  }
  return outputs;
}

std::optional<OutputProgress> progress_of(const PlannedOutput& output, ClusterAccess& cluster,
                                          const kafka::Checkpoints& checkpoints) {
  OutputProgress progress;
  for (const OperatorNode* node : output.nodes) {
    const Subtopology& subtopology = cluster.plan.subtopology_of(node->index);
    const std::optional<kafka::TopicDescription> input = cluster.admin.describe(subtopology.inputs.front().topic);
    if (!input) return std::nullopt;
    for (std::int32_t task = 0; task < input->partitions; ++task) {
      const auto checkpoint = checkpoints.find({subtopology.changelog, task});
      if (checkpoint == checkpoints.end()) return std::nullopt;
      const std::vector<OutputCheckpoint>& saved = checkpoint->second.outputs;
      if (std::ranges::count(saved, output.label, &OutputCheckpoint::name) == 0) return std::nullopt;
      for (const auto& [name, watermark, whole_from] : saved) {
        if (name != output.label) continue;
        progress.watermark = std::min(progress.watermark, from_stored(watermark));
        progress.highest_watermark = std::max(progress.highest_watermark, from_stored(watermark));
        progress.whole_from = std::max(progress.whole_from, from_stored(whole_from));
      }
    }
  }
  return progress;
}

}  // namespace millrace::detail
