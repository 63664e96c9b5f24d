#include <millrace/engine/runtime/task_manager.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/core/log.hpp>
#include <millrace/engine/io/task_count.hpp>
#include <millrace/engine/recovery/compatibility.hpp>

namespace millrace::detail {
namespace {

// Most restores read only a few records, as after a clean stop. Such a restore costs one round trip and little memory,
// so many may run at once.
constexpr std::int64_t short_restore_offsets = 256;
constexpr std::size_t short_restores_at_once = 64;

// A worker that has been evicted may not know it yet. The task's new owner can then commit after this worker has
// fetched the group's offsets and before its restore ends. That looks as if the offsets had been moved by hand. So a
// difference counts only if the next attempt finds the same offsets.
bool may_be_overtaken(Assignment& assignment, const Checkpoint& saved) {
  const Replica& replica = assignment.replica;
  std::vector<std::optional<std::int64_t>> offsets;
  bool differ = false;
  for (const PlannedInput* input : replica.subtopology().inputs_of(replica.partition())) {
    const auto offset = offsets.emplace_back(replica.restore_offsets().inputs.at(offsets.size()).group_offset);
    const InputCheckpoint* known = saved.find(input->topic, replica.partition());
    differ |= offset && (known == nullptr || known->offset != *offset);
  }
  return differ && std::exchange(assignment.mismatched_offsets, offsets) != offsets;
}

// Returns the watermark that the task had committed for the topics that are read as one stream with this one, as the
// topics of a pattern are. Returns `time_before_all` if there are no such topics.
Time watermark_of_other_topics(const Graph& graph, const PlannedInput& input, std::int32_t partition,
                               const Checkpoint& saved) {
  const auto source_at = [&](const Edge& edge) { return std::get_if<SourceNode>(&graph.nodes[edge.from].role); };
  const auto is_one_of_several = [&](const Edge& edge) {
    const SourceNode* source = source_at(edge);
    return source != nullptr && source->kind == SourceNode::Kind::stream && source->keys == SourceNode::Keys::scattered;
  };
  Time lowest = time_after_all;
  for (const Node& node : graph.nodes) {
    if (std::ranges::count(node.inputs, input.node, &Edge::from) == 0) continue;
    if (!std::ranges::all_of(node.inputs, is_one_of_several)) continue;
    for (const Edge& edge : node.inputs) {
      const InputCheckpoint* other = saved.find(source_at(edge)->topic, partition);
      if (other == nullptr || other->is_dormant) continue;
      lowest =
          std::min(lowest, other->watermarks.empty() ? time_before_all : time_at(std::ranges::max(other->watermarks)));
    }
  }
  return within_limit(lowest) ? lowest : time_before_all;
}

}  // namespace

TaskManager::TaskManager(const Environment& environment, Changelogs* changelogs, CacheBudget& budget,
                         Counters& counters)
    : environment_(environment), changelogs_(changelogs), budget_(budget), counters_(counters) {
  reschedule();
}

void TaskManager::use_savepoints(bool wanted) {
  uses_savepoints_ = wanted;
  for (auto& [id, assignment] : assignments_) {
    if (!wanted && assignment.task) assignment.task->disable_savepoint();
  }
}

void TaskManager::add(std::span<const TaskId> tasks) {
  const Replica::Dependencies dependencies{changelogs_, environment_.backends, environment_.clock};
  for (const TaskId id : tasks) {
    const Subtopology& subtopology = environment_.plan.subtopologies().at(id.subtopology);
    if (const std::int32_t known = count_tasks(environment_.topics, subtopology, environment_.live());
        id.partition >= known) {
      throw Error(gained_partitions(subtopology.inputs.front().topic, known));
    }
    assignments_.try_emplace(id, environment_, dependencies, id);
    global_stores_.catch_up(id);
  }
  global_stores_.update();
}

void TaskManager::remove(std::span<const TaskId> tasks, std::string_view how) {
  for (const TaskId id : tasks) {
    const auto node = assignments_.extract(id);
    if (node) log::info(fmt::format("task {} {}", node.mapped().replica.name(), how));
  }
  reschedule();
}

void TaskManager::roll_back() {
  for (auto& [id, assignment] : assignments_) assignment.stop();
  senders_.roll_back();
  reschedule();
  for (auto& [id, assignment] : assignments_) {
    assignment.replica.restart();
    global_stores_.catch_up(id);
  }
}

void TaskManager::update_progress() {
  progress_.begin_update();
  for (const auto& [id, assignment] : assignments_) {
    if (!assignment.task) continue;
    assignment.task->report_progress([&](const Input& input, const ProgressNote& note) {
      progress_.note_own(input.planned(), input.partition(), note);
    });
  }
  progress_.end_update();
}

bool TaskManager::recover() {
  std::vector<std::pair<TaskId, Replica*>> turns;
  std::size_t long_restores = 0;
  std::size_t short_restores = 0;
  const auto has_room = [&](Replica& replica) {
    if (!replica.reading()) return true;
    const Changelog& changelog = replica.changelog();
    return changelog.offsets_read() + changelog.offsets_left() <= short_restore_offsets
               ? short_restores++ < short_restores_at_once
               : long_restores++ < environment_.settings.restores_at_once;
  };
  for (auto& [id, assignment] : assignments_) {
    if (assignment.task) continue;
    if (assignment.replica.restored()) {
      start(id, assignment);
      return true;
    }
    if (has_room(assignment.replica)) turns.emplace_back(id, &assignment.replica);
  }
  std::ranges::rotate(turns, std::ranges::find_if(turns, [&](const auto& turn) { return turn.first > last_turn_; }));
  return std::ranges::any_of(turns, [&](const auto& turn) {
    last_turn_ = turn.first;
    return turn.second->step();
  });
}

void TaskManager::start(TaskId id, Assignment& assignment) {
  Replica& replica = assignment.replica;
  std::vector<InputCheckpoint> first;
  if (changelogs_ != nullptr) {
    const Checkpoint saved = Checkpoint::read(replica.backend()).value_or(Checkpoint());
    if (replica.changelog().ends_within_commit() || may_be_overtaken(assignment, saved)) return replica.restart();
    first = check(replica, saved);
  }
  assignment.task.emplace(environment_, replica.subtopology(), replica.partition(), replica.backend(),
                          Task::Shared{budget_, counters_, senders_, progress_, global_stores_.state_for(id)}, first,
                          uses_savepoints_);
  assignment.publish_state();
  reschedule();
  if (changelogs_ != nullptr) log::info(fmt::format("task {} is running", replica.name()));
}

// Throws `Error` if the state does not fit the plan or the group's offsets. Returns the starting points of the inputs
// that have no checkpoint.
std::vector<InputCheckpoint> TaskManager::check(const Replica& replica, const Checkpoint& saved) const {
  const Plan& plan = environment_.plan;
  std::map<std::string, InputTopic::Traits> topics;
  for (const PlannedInput& input : replica.subtopology().inputs) {
    topics[input.topic] = environment_.topics.input(input.topic).traits();
  }
  check_compatible(plan, replica.subtopology(), topics, saved);
  std::vector<InputCheckpoint> first;
  auto offsets = replica.restore_offsets().inputs.begin();
  for (const PlannedInput* read : replica.subtopology().inputs_of(replica.partition())) {
    const PlannedInput& input = *read;
    const auto [group_offset, start] = *offsets++;
    const InputCheckpoint* known = saved.find(input.topic, replica.partition());
    check_group_offset(plan, input.topic, replica.partition(), group_offset, known);
    if (known != nullptr) continue;
    first.push_back(first_checkpoint(plan, input, topics[input.topic], replica.partition(), start));
    // The operators have already acted on the stream's watermark. A topic that joins the stream starts there too, so
    // that its older records count as late. Otherwise a join would look in vain for partners that it has erased.
    const Time watermark = watermark_of_other_topics(plan.graph(), input, replica.partition(), saved);
    if (watermark == time_before_all) continue;
    first.back().watermarks = {millis(watermark), millis(time_before_all)};
    first.back().latest_time = millis(time_before_all);
  }
  return first;
}

void TaskManager::reschedule() {
  running_ = std::ranges::count_if(assignments_, [](const auto& each) { return each.second.task.has_value(); });
  global_stores_.update();
  scheduler_.emplace(assignments_, environment_.clock);
}

}  // namespace millrace::detail
