#include <millrace/engine/commit.hpp>

#include <millrace/engine/journal.hpp>

namespace millrace::detail {

bool commit(Assignments& assignments, const Environment& environment, bool all) {
  std::vector<std::pair<Assignment*, Changes>> pending;
  std::vector<InputOffset> offsets;
  for (auto& [id, assignment] : assignments) {
    Replica& replica = assignment.replica;
    std::optional<Task>& task = assignment.task;
    if (!task || (!all && !task->uncommitted())) continue;

    // 1. The last of the outputs join the others in the open transaction.
    task->flush();

    // 2. So do the dirty entries, with the checkpoint.
    Changes& changes = pending.emplace_back(&assignment, Changes()).second;
    const Checkpoint checkpoint = task->collect(changes);
    append_to_changelog(changes, environment.topics.output(replica.subtopology().changelog), id.partition);
    for (const InputCheckpoint& input : checkpoint.inputs) {
      offsets.push_back({input.topic, input.partition, input.offset, !input.upstream.empty(), environment.signature});
    }
  }
  if (pending.empty()) return false;

  // 3. The transaction commits, with the input offsets.
  Journal& journal = *environment.journal;
  const Time began = environment.clock.now();
  journal.commit(offsets);

  for (auto& [id, assignment] : assignments) {
    if (assignment.task) assignment.task->committed();
  }

  // 4. Only now do the disks hear of it, and then queries.
  for (auto& [assignment, changes] : pending) {
    Replica& replica = assignment->replica;
    replica.changelog().apply(changes, journal.written_through(replica.subtopology().changelog, replica.partition()),
                              began);
    changes = {};
    assignment->show();
  }
  return true;
}

void settle(Assignments& assignments, bool to_disk) {
  for (auto& [id, assignment] : assignments) {
    if (!assignment.task) continue;
    assignment.task->flush();
    if (!to_disk) continue;
    Changes changes;
    assignment.task->state().collect(changes);
    if (changes.bytes() > 0) assignment.replica.disk().write(changes);
    assignment.show();
  }
}

}  // namespace millrace::detail
