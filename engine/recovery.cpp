#include <millrace/engine/recovery.hpp>

#include <fmt/format.h>

#include <millrace/engine/compatibility.hpp>

namespace millrace::detail {

Recovery::Recovery(const Environment& environment, Assignments& assignments)
    : environment_(environment), assignments_(assignments) {
  for (const Subtopology& subtopology : environment.plan.subtopologies()) {
    for (std::int32_t partition = 0; partition < count_tasks(environment, subtopology); ++partition) {
      assignments.push_back(std::make_unique<Assignment>(subtopology, partition));
    }
  }
}

Recovery::Progress Recovery::step() {
  if (opened_ < assignments_.size()) {
    open(*assignments_[opened_++]);
    return Progress::made;
  }
  if (!environment_.live() || checked_ == assignments_.size()) return Progress::done;

  bool moved = false;
  for (const auto& assignment : assignments_) moved |= assignment->changelog->restore();
  const Assignment& next = *assignments_[checked_];
  if (!next.changelog->restored()) return moved ? Progress::made : Progress::waiting;
  check_compatible(environment_, next.subtopology, next.partition, Checkpoint::read(*next.disk).value_or(Checkpoint()));
  ++checked_;
  return Progress::made;
}

void Recovery::open(Assignment& assignment) const {
  const Subtopology& subtopology = assignment.subtopology;
  assignment.disk = environment_.disks.open(fmt::format("{}-{}", subtopology.name, assignment.partition));
  if (!environment_.live()) return;
  // Waits out any commit of an earlier owner, which would move the changelog's end.
  std::ignore = environment_.journal->group_offset(subtopology.inputs.front().topic, assignment.partition);
  assignment.changelog.emplace(environment_, subtopology.changelog, assignment.partition, *assignment.disk);
}

}  // namespace millrace::detail
