#pragma once

#include <map>
#include <vector>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/io/group.hpp>
#include <millrace/engine/progress/followed_time.hpp>
#include <millrace/engine/progress/progress_note.hpp>

namespace millrace::detail {

/// What one thread knows about event time in all the tasks of the group: how far their sources have got, and which
/// watermark each task is waiting for. The thread asks its own tasks directly. For the other tasks, it reads the
/// `ProgressNote`s in their committed offsets.
///
/// If a due time is out of date or missing, a watermark only moves later or more often.
class GroupProgress {
 public:
  explicit GroupProgress(const Environment& environment);

  /// False for a replay, and for a run in which topics have few partitions and no quiet partition follows others. No
  /// notes are then written or read.
  [[nodiscard]] bool in_use() const { return in_use_; }

  /// Starts an update. Then call `note_own` for each input of the thread's own tasks.
  void begin_update();
  void note_own(const PlannedInput& input, std::int32_t partition, const ProgressNote& note);
  /// Reads the notes of the other tasks, and works out the due times and the followed times.
  void end_update();

  /// Returns the lowest watermark at which the task, or any task that it feeds, has work to do.
  [[nodiscard]] Time due_at(TaskId task) const;
  /// Returns the same for the task that reads this partition.
  [[nodiscard]] Time due_at(const PlannedInput& input, std::int32_t partition) const;

  /// Whether the quiet partitions of any source follow this source.
  [[nodiscard]] bool is_followed(const PlannedInput& source) const { return topics_.at(source.node).is_followed; }

  /// Returns the event time to follow for a partition of the source that was seen to be quiet at `seen_at`.
  [[nodiscard]] Time followed_time(const PlannedInput& source, Time seen_at) const;

 private:
  struct Partition {
    ProgressNote note;
    bool is_own = false;
  };

  struct Topic {
    const PlannedInput* input;
    std::size_t subtopology;
    std::vector<Partition> partitions;
    /// Set only for a source whose quiet partitions follow others.
    std::optional<FollowedTime> followed;
    bool is_followed = false;
  };

  [[nodiscard]] Time due_at(const Topic& topic, const Partition& partition) const;
  void read_other_notes();
  void find_due_downstream();
  void update_followed_time(Topic& follower) const;

  const Environment& environment_;
  bool in_use_ = false;
  /// Indexed by the position in the graph of the node that reads the topic.
  std::map<std::size_t, Topic> topics_;
  /// For each sub-topology, the lowest watermark at which any task beyond its repartitions has work to do.
  std::vector<Time> due_downstream_;
};

}  // namespace millrace::detail
