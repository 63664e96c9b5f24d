#include <millrace/engine/commit.hpp>

#include <algorithm>

namespace millrace::detail {

void commit(const Assignments& assignments, Journal& journal, bool all) {
  std::vector<std::pair<Assignment*, Changes>> pending;
  std::vector<InputOffset> offsets;
  for (const auto& assignment : assignments) {
    Task& task = *assignment->task;
    if (!all && !task.uncommitted()) continue;

    // 1. The last of the outputs join the others in the open transaction.
    task.flush();

    // 2. So do the dirty entries, with the checkpoint.
    Changes& changes = pending.emplace_back(assignment.get(), Changes()).second;
    const Checkpoint checkpoint = task.collect(changes);
    assignment->changelog->append(changes);
    for (const InputCheckpoint& input : checkpoint.inputs) {
      const auto planned = std::ranges::find(assignment->subtopology.inputs, input.topic, &PlannedInput::topic);
      offsets.push_back({input.topic, input.partition, input.offset, !planned->source});
    }
  }
  if (pending.empty()) return;

  // 3. The transaction commits, with the input offsets.
  journal.commit(offsets);

  // 4. Only now do the disks hear of it.
  for (auto& [assignment, changes] : pending) assignment->changelog->apply(changes);
}

void settle(const Assignments& assignments, bool to_disk) {
  for (const auto& assignment : assignments) {
    assignment->task->flush();
    if (!to_disk) continue;
    Changes changes;
    assignment->task->state().collect(changes);
    if (changes.bytes() > 0) assignment->disk->write(changes);
  }
}

}  // namespace millrace::detail
