#pragma once

#include <map>
#include <vector>

#include <millrace/app/cli/settings.hpp>
#include <millrace/connectors/kafka/fetch/last_checkpoints.hpp>

namespace millrace::detail {

/// Returns an empty list for a topic that does not exist.
[[nodiscard]] std::vector<kafka::TopicPartition> partitions_in(kafka::Admin& admin, const std::string& topic);

/// A program that does not fit its application's stored state should be refused before it joins the consumer group and
/// disturbs the running workers. An inspection reads the group's members and offsets and each task's last checkpoint
/// from outside the group, and offers the checks on them. It changes nothing. All members throw `Error`.
class Inspection {
 public:
  /// Throws if the consumer group or the internal topics belong to another program. Missing topics are no error. The
  /// arguments must outlive this object.
  Inspection(const Plan& plan, const Settings& settings, kafka::Admin& admin);

  /// Throws if no application with this --app-id has ever run.
  void require_exists() const;
  /// Returns a warning if the application has stores and this program has none of them, which suggests a wrong
  /// --app-id.
  [[nodiscard]] std::optional<std::string> other_program() const;

  /// Throws if the plan cannot continue from the stored state.
  void check_compatible() const;
  /// Runs `check_group_offsets`, and also throws if retention has removed input that was not read yet. Call it only
  /// while no worker is alive, since the offsets move otherwise.
  void check_offsets() const;
  /// Throws if the group's offsets differ from the checkpoints. Then someone has moved the offsets, or a changelog has
  /// lost commits.
  void check_group_offsets() const;
  /// Throws if the program has effects and a changelog has lost commits. The effects' fences are derived from the
  /// changelogs, and would be wrong.
  void require_record_of_effects() const;

  /// Returns the start offsets that `from` gives to the partitions of streams that have no checkpoint yet. A partition
  /// that has neither a checkpoint nor an entry here starts at its first record.
  [[nodiscard]] kafka::Offsets starts(const StartFrom& from) const;

  /// Includes the checkpoints of sources that only earlier versions of the program had.
  [[nodiscard]] const kafka::Checkpoints& checkpoints() const { return checkpoints_; }
  /// Returns the checkpoint of one input partition, or null if it has none.
  [[nodiscard]] const InputCheckpoint* saved(const Subtopology& subtopology, const kafka::TopicPartition& input) const;
  [[nodiscard]] const std::vector<kafka::GroupMember>& members() const { return members_; }

  /// Returns an empty list for a topic that does not exist.
  [[nodiscard]] std::vector<kafka::TopicPartition> partitions_of(const std::string& topic) const;

 private:
  [[nodiscard]] bool has_read(const Subtopology& subtopology, const PlannedInput& input) const;
  void read_former_changelog(const Subtopology& subtopology, const PlannedInput& input);
  /// If another sub-topology has read this input so far, returns one of its checkpoints. Otherwise returns null.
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
