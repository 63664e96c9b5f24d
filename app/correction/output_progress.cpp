#include <millrace/app/correction/output_progress.hpp>

#include <algorithm>

namespace millrace::detail {

bool PlannedOutput::writes_rows() const { return std::ranges::all_of(nodes, &OperatorNode::writes_rows); }

bool PlannedOutput::is_decided_by_windows(const Plan& plan) const {
  return std::ranges::all_of(
      nodes, [&](const OperatorNode* node) { return detail::is_decided_by_windows(plan.graph(), *node); });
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
