#pragma once

#include <map>
#include <vector>

#include <millrace/app/cli/settings.hpp>
#include <millrace/connectors/kafka/fetch/last_checkpoints.hpp>

namespace millrace::detail {

/// What a cluster holds of an application, seen from outside its group. It changes nothing, and throws `Error`.
class Inspection {
 public:
  /// Refuses a consumer group or internal topics that are another engine's. Topics may be missing. The arguments must
  /// outlive it.
  Inspection(const Plan& plan, const Settings& settings, kafka::Admin& admin);

  /// Refuses an --app-id that has never run.
  void require_exists() const;
  /// Says so if the application has stores and this program has none of them, as after a wrong --app-id.
  [[nodiscard]] std::optional<std::string> other_program() const;

  /// Refuses state that the plan cannot go on from.
  void check_compatible() const;
  /// Refuses group offsets that were moved, and input that retention removed before it was read. Only while no worker
  /// is alive do the offsets keep still for this.
  void check_offsets() const;
  /// Refuses group offsets that differ from the checkpoints, as they were moved or a changelog has lost commits.
  void check_group_offsets() const;
  /// Refuses a program with effects whose changelogs have lost commits, since effects' fences are derived from them.
  void require_record_of_effects() const;

  /// Where `from` has the source partitions start that have no checkpoint. The rest start at their first records.
  [[nodiscard]] kafka::Offsets starts(const StartFrom& from) const;

  /// Also of the sources that only earlier versions of the program had.
  [[nodiscard]] const kafka::Checkpoints& checkpoints() const { return checkpoints_; }
  /// Null for a partition that has no checkpoint.
  [[nodiscard]] const InputCheckpoint* saved(const Subtopology& subtopology, const kafka::TopicPartition& input) const;
  [[nodiscard]] const std::vector<kafka::GroupMember>& members() const { return members_; }

  /// None for a topic that does not exist.
  [[nodiscard]] std::vector<kafka::TopicPartition> partitions_of(const std::string& topic) const;

 private:
  [[nodiscard]] bool has_read(const Subtopology& subtopology, const PlannedInput& input) const;
  void read_former_changelog(const Subtopology& subtopology, const PlannedInput& input);
  /// A checkpoint of the tasks that have read this input, if those are not the tasks that the plan gives it to.
  [[nodiscard]] const Checkpoint* former_reader(const Subtopology& subtopology, const PlannedInput& input) const;
  void refuse_foreign_members() const;
  void refuse_shared_changelog(const Subtopology& subtopology) const;
  void refuse_foreign_input(const Subtopology& subtopology, const PlannedInput& input) const;

  const Plan& plan_;
  const Settings& settings_;
  kafka::Admin& admin_;
  kafka::Offsets group_offsets_;
  std::vector<kafka::GroupMember> members_;
  kafka::Checkpoints checkpoints_;
};

}  // namespace millrace::detail
