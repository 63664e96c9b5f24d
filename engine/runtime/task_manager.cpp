#include <millrace/engine/runtime/task_manager.hpp>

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
    if (known == nullptr)
      first.push_back(first_checkpoint(plan, input, topics[input.topic], replica.partition(), start));
  }
  return first;
}

void TaskManager::reschedule() {
  running_ = std::ranges::count_if(assignments_, [](const auto& each) { return each.second.task.has_value(); });
  global_stores_.update();
  scheduler_.emplace(assignments_, environment_.clock);
}

}  // namespace millrace::detail
