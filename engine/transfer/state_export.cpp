#include <millrace/engine/transfer/state_export.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/engine/shuffle/frame_input.hpp>
#include <millrace/engine/transfer/state_line.hpp>

namespace millrace::detail {

StateExport::StateExport(const Environment& environment, std::function<void(const std::string&)> write,
                         std::function<void()> wait)
    : environment_(environment), write_(std::move(write)), wait_(std::move(wait)) {
  write_(StateLineWriter("header")
             .add("version", state_file_version)
             .add("application", environment.plan.app_id())
             .finish());
}

void StateExport::add_task(const Subtopology& subtopology, std::int32_t partition, StateBackend& backend) {
  ++tasks_[subtopology.name];
  const Checkpoint saved = Checkpoint::read(backend).value_or(Checkpoint());
  require_same_stores(environment_.plan, subtopology, saved);
  CacheBudget budget{.limit = environment_.settings.cache_bytes};
  OfflineTask task(environment_, subtopology, partition, backend, budget);

  const PlannedInput& input = subtopology.inputs.front();
  const InputCheckpoint* position = saved.find(input.topic, partition);
  Time whole_from = time_before_all;
  if (input.source) {
    write_source(input.topic, partition, position);
    if (position == nullptr) return;
  } else {
    whole_from = read_frames(task, input, position, budget);
  }
  task.spill();
  for (const auto& [node, store] : task.stores()) {
    const OperatorNode& op = environment_.plan.graph().operator_at({node});
    const auto known = std::ranges::find(saved.stores, op.stores.front().name, &StoreCheckpoint::name);
    write_store(op, *store, input.source ? position : nullptr,
                std::max(whole_from, known != saved.stores.end() ? from_stored(known->whole_from) : time_before_all));
  }
}

void StateExport::write_source(const std::string& topic, std::int32_t partition, const InputCheckpoint* saved) {
  StateLineWriter line("source");
  line.add("topic", topic).add("partition", partition);
  if (saved != nullptr) {
    partitions_[topic] = std::max(partitions_[topic], saved->partitions);
    line.add("offset", saved->offset);
    if (!saved->watermarks.empty()) line.add_time("watermark", time_at(std::ranges::max(saved->watermarks)));
    line.add("topic_id", saved->topic_id);
  } else if (partitions_.contains(topic) && partition >= partitions_.at(topic)) {
    return;
  }
  write_(line.finish());
}

// Adds the unread frames of a repartition topic to the task's stores. Returns the event time from which the frames lack
// no input.
Time StateExport::read_frames(OfflineTask& task, const PlannedInput& input, const InputCheckpoint* saved,
                              const CacheBudget& budget) {
  Outlet outlet;
  for (const auto& [node, store] : task.stores()) {
    if (environment_.plan.graph().nodes[node].inputs.front().from == input.node) outlet.connect(*store, 0);
  }
  const std::int32_t writers = tasks_.at(environment_.plan.subtopologies()[input.upstream].name);
  FrameInput frames(task.context(), input, task.context().partition, outlet, saved, writers);
  while (frames.behind()) {
    if (!frames.pull() && frames.behind()) wait_();
    if (budget.exceeded()) task.spill();
  }
  return frames.whole_from();
}

void StateExport::write_store(const OperatorNode& node, Operator& opened, const InputCheckpoint* source,
                              Time whole_from) {
  const auto begin_line = [&](std::string_view kind) {
    StateLineWriter line(kind);
    line.add("store", node.stores.front().name);
    if (source != nullptr) line.add("partition", source->partition).add("partitions", source->partitions);
    return line;
  };
  const auto write = [this](const StateLineWriter& line) { write_(line.finish()); };
  entries_ += node.definition->transfer(node)->export_task(opened, {begin_line, write, whole_from});
}

std::uint64_t StateExport::finish() {
  write_(StateLineWriter("end").finish());
  return entries_;
}

}  // namespace millrace::detail
