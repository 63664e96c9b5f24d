#include <millrace/engine/io/transaction.hpp>
#include <millrace/engine/runtime/task_manager.hpp>

namespace millrace::detail {
namespace {

void add_offsets(const Task& task, const Environment& environment, bool with_notes, std::vector<InputOffset>& offsets) {
  task.report_progress([&](const Input& input, const ProgressNote& note) {
    const PlannedInput& planned = input.planned();
    offsets.push_back(
        {planned.topic, input.partition(), input.position(), !planned.source, environment.offset_metadata});
    if (with_notes) note.append_to(offsets.back().metadata);
  });
}

// If the changelog has lost records, this commit would add a checkpoint for state that the changelog no longer holds.
void refuse_truncated_changelog(Replica& replica, Transaction& transaction) {
  const std::int64_t begin = transaction.written(replica.subtopology().changelog, replica.partition()).begin;
  if (begin < replica.changelog().position()) replica.changelog().refuse_truncated(begin);
}

}  // namespace

bool TaskManager::commit(bool all) {
  std::vector<std::pair<Assignment*, Changes>> pending;
  std::vector<InputOffset> offsets;
  // Only a transaction that has offsets is fenced. So if there are only watermarks to send, one task commits with them.
  bool needs_offsets = !any_task(&Task::uncommitted) && senders_.hold_output();

  // 1. The operators write their remaining output into the open transaction. They may read another task's global store,
  //    so no store is collected yet.
  for (auto& [id, assignment] : assignments_) {
    std::optional<Task>& task = assignment.task;
    if (!task || !(all || task->uncommitted() || std::exchange(needs_offsets, false))) continue;
    task->flush();
    pending.emplace_back(&assignment, Changes());
  }
  if (pending.empty()) return false;

  // 2. The dirty entries and the checkpoints are written to the changelog, in the same transaction.
  for (auto& [assignment, changes] : pending) {
    Replica& replica = assignment->replica;
    assignment->task->collect(changes);
    replica.changelog().append(changes, environment_.topics.output(replica.subtopology().changelog));
    add_offsets(*assignment->task, environment_, progress_.in_use(), offsets);
  }
  senders_.flush();

  // 3. The transaction commits, with the input offsets.
  Transaction& transaction = *environment_.transaction;
  const Time began = environment_.clock.now();
  transaction.prepare(offsets);
  for (auto& [assignment, changes] : pending) refuse_truncated_changelog(assignment->replica, transaction);
  transaction.commit();

  for (auto& [id, assignment] : assignments_) {
    if (assignment.task) assignment.task->committed();
  }

  // 4. Only now are the changes written to the state backends, and then shown to queries.
  for (auto& [assignment, changes] : pending) {
    Replica& replica = assignment->replica;
    replica.changelog().apply(changes, transaction.written(replica.subtopology().changelog, replica.partition()).end,
                              began);
    changes = {};
    assignment->publish_state();
  }
  return true;
}

}  // namespace millrace::detail
