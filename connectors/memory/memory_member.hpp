#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>

#include <millrace/connectors/memory/memory_group.hpp>
#include <millrace/connectors/memory/memory_log.hpp>

namespace millrace::detail {

/// To test recovery, a worker must be able to crash, be fenced or become a zombie, as it can with Kafka. This class is
/// one worker's connection to a `MemoryLog` and its group.
///
/// Creating a member fences the previous member of the same name. Destroying a member is like a crash: nobody is told,
/// its transaction stays open, and it keeps its tasks.
class MemoryMember : public Topics, public Transaction, public Changelogs, private Group {
 public:
  /// The member joins the group at the first call of `pending`. The log and the group must outlive it.
  MemoryMember(MemoryLog& log, MemoryGroup& group, const Plan& plan, std::string name);
  ~MemoryMember() override;

  /// While this is true, the member sees no changes in the group. If the group has evicted it, it carries on as a
  /// zombie.
  bool ignores_group = false;
  /// While this is true, records wait in the member, as in a producer's queue, until a commit has sent its offsets.
  bool lingers = false;

  InputTopic& input(const std::string& name) override { return log_.input(name); }
  OutputTopic& output(const std::string& name) override;

  [[nodiscard]] Group& group() override { return *this; }
  [[nodiscard]] Changelogs& changelogs() override { return *this; }
  [[nodiscard]] bool ready() override;
  void prepare(std::span<const InputOffset> offsets) override;
  void commit() override;
  void abort() override { aborting_ = true; }
  [[nodiscard]] OffsetRange written(const std::string& topic, std::int32_t partition) override;
  [[nodiscard]] std::vector<InputOffset> poll_group_offsets() override { return log_.group_offsets_with_metadata(); }

  [[nodiscard]] PendingOffsets restore_offsets(const Subtopology& subtopology, std::int32_t partition) override;
  [[nodiscard]] std::unique_ptr<Reader> read(const std::string& topic, std::int32_t partition,
                                             std::int64_t offset) override;

 protected:
  /// The two checks that keep a zombie's commit from counting twice. Tests override them to prove that both are needed.
  [[nodiscard]] virtual bool is_member() const { return group_.has(name_, member_); }
  [[nodiscard]] virtual bool offset_pending(const MemoryLog::TopicPartition& input) const {
    return log_.offset_pending(input);
  }

 private:
  class Output;

  [[nodiscard]] const Change* pending() override;
  void accept() override;
  void run_hook(MemoryLog::Moment moment);
  void flush();

  MemoryLog& log_;
  MemoryGroup& group_;
  std::string name_;
  std::vector<TaskId> all_tasks_;
  std::map<std::string, std::unique_ptr<Output>> outputs_;
  std::shared_ptr<MemoryLog::Transaction> transaction_;
  std::vector<std::pair<std::string, MemoryLog::Stored>> unsent_;
  std::map<MemoryLog::TopicPartition, OffsetRange> written_;
  bool aborting_ = false;
  MemoryGroup::MemberId member_ = 0;
  std::set<TaskId> held_;
  std::optional<Change> pending_;
};

}  // namespace millrace::detail
