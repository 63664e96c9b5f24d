#include <millrace/app/cluster/stopped_application.hpp>

#include <fmt/format.h>

#include <millrace/connectors/kafka/admin/provision.hpp>
#include <millrace/engine/io/task_count.hpp>
#include <millrace/engine/recovery/changelog.hpp>

namespace millrace::detail {

void require_stopped(kafka::Admin& admin, const Plan& plan) {
  const std::vector<kafka::GroupMember> members = admin.members(plan.app_id());
  if (members.empty()) return;
  throw Error(
      fmt::format("'{}' has a live worker, '{}' at {}; stop every worker first. After a kill the group may take 10 s "
                  "to empty, and a minute if any worker had an --instance-id",
                  plan.app_id(), members.front().instance_id, members.front().host));
}

StoppedApplication::StoppedApplication(const Plan& plan, const Settings& settings, kafka::Admin& admin)
    : plan_(plan),
      admin_(admin),
      transactions_(settings.kafka, admin, plan, {plan.app_id() + "-maintenance", maintenance_timeout}, wakeup_),
      changelogs_(settings.kafka, admin, plan, {}, wakeup_) {
  require_stopped(admin, plan);
  std::ignore = kafka::missing_internal_topics(admin, plan, {});  // Throws if a changelog lacks partitions.
  transactions_.wait_until_ready();
  wait_for_open_transactions();
  inspection_.emplace(plan, settings, admin);
}

void StoppedApplication::wait_for_open_transactions() {
  std::vector<kafka::TopicPartition> changelogs;
  std::vector<Changelogs::PendingOffsets> inquiries;
  for (const TaskId task : all_tasks(plan_, transactions_)) {
    const Subtopology& subtopology = plan_.subtopologies()[task.subtopology];
    changelogs.emplace_back(subtopology.changelog, task.partition);
    inquiries.push_back(changelogs_.restore_offsets(subtopology, task.partition));
  }
  kafka::Offsets ends;
  for (std::size_t index = 0; index < inquiries.size(); ++index) {
    std::optional<RestoreOffsets> restore_offsets;
    while (!(restore_offsets = inquiries[index]())) transactions_.wait(Duration(50));
    ends[changelogs[index]] = restore_offsets->changelog.end;
  }
  const auto is_open = [&](const auto& stable) { return stable.second < ends.at(stable.first); };
  while (std::ranges::any_of(admin_.offsets(changelogs, kafka::Admin::End::stable), is_open))
    transactions_.wait(Duration(50));
}

// A worker waits for stable group offsets when it starts, and offsets in an open transaction are not stable. The zeros
// are placeholders, which `commit` replaces with the offsets of the checkpoints.
void StoppedApplication::hold_workers() {
  std::vector<InputOffset> pending;
  for (const TaskId task : all_tasks(plan_, transactions_)) {
    for (const PlannedInput* input : plan_.subtopologies()[task.subtopology].inputs_of(task.partition))
      pending.push_back({input->topic, task.partition, 0});
  }
  transactions_.send_offsets(pending, plan_.app_id());
  require_stopped(admin_, plan_);
}

void StoppedApplication::write(const Subtopology& subtopology, std::int32_t partition, const Checkpoint& checkpoint) {
  Changes changes;
  checkpoint.add_to(changes);
  ChangelogWriter().append(changes, transactions_.output(subtopology.changelog), partition);
  for (const InputCheckpoint& input : checkpoint.inputs)
    offsets_.push_back({input.topic, input.partition, input.offset});
}

// A worker that joins after the offsets are sent waits for this transaction. A worker that has joined earlier is found
// by `require_stopped`.
void StoppedApplication::commit() {
  if (!offsets_.empty()) transactions_.send_offsets(std::exchange(offsets_, {}), plan_.app_id());
  require_stopped(admin_, plan_);
  transactions_.commit();
  transactions_.wait_until_ready();
}

}  // namespace millrace::detail
