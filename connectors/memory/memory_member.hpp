#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>

#include <millrace/connectors/memory/memory_group.hpp>
#include <millrace/connectors/memory/memory_log.hpp>

namespace millrace::detail {

/// One worker's connection to a `MemoryLog` and its group. Making one fences the last of the same name. Destroying one
/// tells nobody, as a crash would not: its transaction stays open, and its tasks stay its own.
class MemoryMember : public Topics, public Transaction, public Changelogs, private Group {
 public:
  /// It joins the group when it is first asked for changes. The arguments must outlive it.
  MemoryMember(MemoryLog& log, MemoryGroup& group, const Plan& plan, std::string name);
  ~MemoryMember() override;

  /// While true, it hears nothing from the group, and so carries on as a zombie if the group has given it up.
  bool ignores_group = false;
  /// While true, records wait in the seat, as in a producer's queue, until a commit has sent its offsets.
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

  [[nodiscard]] Inquiry restore_offsets(const Subtopology& subtopology, std::int32_t partition) override;
  [[nodiscard]] std::unique_ptr<Reader> read(const std::string& topic, std::int32_t partition,
                                             std::int64_t offset) override;

 protected:
  /// The two checks that keep a zombie's commit from counting twice.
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
