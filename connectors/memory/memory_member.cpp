#include <millrace/connectors/memory/memory_member.hpp>

#include <algorithm>

#include <millrace/engine/io/task_count.hpp>

namespace millrace::detail {

using Moment = MemoryLog::Moment;

class MemoryMember::Output final : public OutputTopic {
 public:
  Output(MemoryMember& member, std::string name) : member_(member), name_(std::move(name)) {}
  [[nodiscard]] Traits traits() const override { return member_.log_.output(name_).traits(); }

  void write(const OutRecord& record) override {
    member_.run_hook(Moment::write);
    member_.unsent_.emplace_back(name_, member_.log_.prepare(name_, record));
    if (!member_.lingers) member_.flush();
  }

 private:
  MemoryMember& member_;
  std::string name_;
};

MemoryMember::MemoryMember(MemoryLog& log, MemoryGroup& group, const Plan& plan, std::string name)
    : log_(log),
      group_(group),
      name_(std::move(name)),
      all_tasks_(all_tasks(plan, log)),
      transaction_(log.begin(name_)) {}

MemoryMember::~MemoryMember() = default;

OutputTopic& MemoryMember::output(const std::string& name) {
  std::unique_ptr<Output>& output = outputs_[name];
  if (!output) output = std::make_unique<Output>(*this, name);
  return *output;
}

// Anything may happen during the hook, just as it may while a real process is frozen.
void MemoryMember::run_hook(Moment moment) {
  if (aborting_) throw std::logic_error("the transaction is used before it is ready");
  if (const auto hook = log_.on_moment) hook(moment);
  if (transaction_->state == MemoryLog::Transaction::State::aborted) throw TransactionLost("it has timed out");
}

void MemoryMember::flush() {
  for (auto& [topic, record] : std::exchange(unsent_, {})) log_.append(topic, std::move(record), transaction_);
}

// After an abort, the first call returns false, so that callers have to cope with an abort that takes time.
bool MemoryMember::ready() {
  if (!std::exchange(aborting_, false)) return true;
  unsent_.clear();
  transaction_ = log_.begin(name_);
  return false;
}

void MemoryMember::prepare(std::span<const InputOffset> offsets) {
  run_hook(Moment::before_offsets);
  if (!is_member()) throw TransactionLost("the group has given this worker up");
  transaction_->offsets.assign(offsets.begin(), offsets.end());
  run_hook(Moment::before_flush);
  flush();
  written_ = transaction_->written;
}

void MemoryMember::commit() {
  transaction_->ending = true;
  run_hook(Moment::before_commit);
  log_.end(*transaction_, true);
  run_hook(Moment::after_commit);
  transaction_ = log_.begin(name_);
}

OffsetRange MemoryMember::written(const std::string& topic, std::int32_t partition) {
  return written_.at({topic, partition});
}

Changelogs::PendingOffsets MemoryMember::restore_offsets(const Subtopology& subtopology, std::int32_t partition) {
  return [this, &subtopology, partition]() -> std::optional<RestoreOffsets> {
    RestoreOffsets restore_offsets;
    for (const PlannedInput* input : subtopology.inputs_of(partition)) {
      const MemoryLog::TopicPartition place{input->topic, partition};
      if (offset_pending(place)) return std::nullopt;
      restore_offsets.inputs.push_back(
          {.start = log_.start_offsets.contains(place) ? log_.start_offsets.at(place) : log_.first_offset(place)});
      if (log_.group_offsets().contains(place))
        restore_offsets.inputs.back().group_offset = log_.group_offsets().at(place);
    }
    restore_offsets.changelog = {input(subtopology.changelog).traits().id, 0,
                                 log_.high_end({subtopology.changelog, partition}), log_.tombstone_life};
    return restore_offsets;
  };
}

std::unique_ptr<Reader> MemoryMember::read(const std::string& topic, std::int32_t partition, std::int64_t offset) {
  return input(topic).open({.partition = partition, .offset = offset});
}

const Group::Change* MemoryMember::pending() {
  if (pending_) return &*pending_;
  if (ignores_group) return nullptr;
  const bool joins = member_ == 0;
  if (joins) member_ = group_.join(name_);
  if (!group_.has(name_, member_))
    return &pending_.emplace(Change::Kind::lost, std::vector(held_.begin(), held_.end()));

  std::vector<TaskId> tasks;
  std::ranges::set_difference(group_.claim(name_, all_tasks_), held_, std::back_inserter(tasks));
  if (joins || !tasks.empty()) return &pending_.emplace(Change::Kind::gained, tasks);
  tasks = group_.tasks_to_revoke(name_);
  return tasks.empty() ? nullptr : &pending_.emplace(Change::Kind::revoked, tasks);
}

void MemoryMember::accept() {
  const Change change = *std::exchange(pending_, std::nullopt);
  if (change.kind == Change::Kind::gained) return held_.insert(change.tasks.begin(), change.tasks.end());
  for (const TaskId task : change.tasks) held_.erase(task);
  if (change.kind == Change::Kind::lost) member_ = 0;
  if (group_.has(name_, member_)) group_.release(name_, change.tasks);
}

}  // namespace millrace::detail
