#include <millrace/engine/task.hpp>

#include <algorithm>

#include <millrace/engine/compatibility.hpp>

namespace millrace::detail {
namespace {

// Stands for a topic's node: its inputs send through its outlet.
class Entrance final : public Operator {
  void receive(const Record& record, int /*input*/) override { outlet().send(record); }
};

}  // namespace

std::int32_t count_tasks(const Environment& environment, const Subtopology& subtopology) {
  const InputTopic::Traits traits = environment.topics.input(subtopology.inputs.front().topic).traits();
  return traits.is_log ? traits.partitions : 1;
}

Task::Task(const Environment& environment, const Subtopology& subtopology, std::int32_t partition, Disk& disk,
           CacheBudget& budget, Counters& counters)
    : subtopology_(subtopology), state_(disk, budget), context_{environment, partition, state_, counters} {
  const Checkpoint resume = Checkpoint::read(disk).value_or(Checkpoint());
  stores_ = stores_fed_by(environment.plan, subtopology, resume);
  for (const std::size_t node : subtopology.nodes) place(node, resume);
}

void Task::place(std::size_t node, const Checkpoint& resume) {
  const Node& described = context_.environment.plan.graph().nodes[node];
  Placed placed;
  if (const auto* op = std::get_if<OperatorNode>(&described.role)) {
    placed.op = op->make(context_, *op);
  } else {
    placed.op = std::make_unique<Entrance>();
    open_inputs(*std::ranges::find(subtopology_.inputs, node, &PlannedInput::node), placed, resume);
  }
  for (const Edge& edge : described.inputs) {
    const std::size_t parent = std::ranges::find(subtopology_.nodes, edge.from) - subtopology_.nodes.begin();
    nodes_[parent].op->outlet(edge.output).connect(*placed.op, static_cast<int>(placed.parents.size()));
    placed.parents.push_back(parent);
  }
  nodes_.push_back(std::move(placed));
}

void Task::open_inputs(const PlannedInput& planned, Placed& placed, const Checkpoint& resume) {
  const Environment& environment = context_.environment;
  const InputTopic::Traits traits = environment.topics.input(planned.topic).traits();
  const std::int32_t first = traits.is_log ? context_.partition : 0;
  const std::int32_t end = traits.is_log ? first + 1 : traits.partitions;
  for (std::int32_t partition = first; partition < end; ++partition) {
    const InputCheckpoint* saved = resume.find(planned.topic, partition);
    if (planned.source) {
      sources_.push_back(std::make_unique<SourceInput>(context_, planned, partition, placed.op->outlet(), saved));
      placed.inputs.push_back(sources_.back().get());
    } else {
      const std::int32_t writers = count_tasks(environment, environment.plan.subtopologies()[planned.upstream]);
      repartitions_.push_back(
          std::make_unique<FrameInput>(context_, planned, partition, placed.op->outlet(), saved, writers));
      placed.inputs.push_back(repartitions_.back().get());
    }
  }
}

bool Task::pull(Input& input) {
  try {
    if (!input.pull()) return false;
  } catch (const SourceHalted&) {
    moved_ = firing_ = true;
    throw;
  }
  fire();
  return true;
}

void Task::fire() {
  std::size_t effort = context_.environment.settings.firing_effort;
  for (Placed& placed : nodes_) {
    Time lowest = time_after_all;
    for (const Input* input : placed.inputs) lowest = std::min(lowest, input->watermark());
    for (const std::size_t parent : placed.parents) lowest = std::min(lowest, nodes_[parent].watermark);
    const Time passed = placed.op->advance({lowest, effort});
    placed.watermark = std::max(placed.watermark, passed);
  }
  firing_ = effort == 0;
  moved_ = true;
}

bool Task::finished() const {
  return std::ranges::all_of(nodes_, [](const Placed& placed) { return placed.watermark == time_after_all; });
}

bool Task::uncommitted() const {
  return moved_ || std::ranges::any_of(nodes_, [](const Placed& placed) { return placed.op->holds_output(); });
}

void Task::flush() {
  for (const Placed& placed : nodes_) placed.op->flush();
  moved_ = false;
}

Checkpoint Task::collect(Changes& changes) {
  Checkpoint checkpoint{.stores = stores_};
  for (const Placed& placed : nodes_) {
    for (const Input* input : placed.inputs) checkpoint.inputs.push_back(input->checkpoint());
  }

  state_.collect(changes);
  checkpoint.add_to(changes);
  return checkpoint;
}

}  // namespace millrace::detail
