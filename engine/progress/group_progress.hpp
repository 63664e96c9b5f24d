#pragma once

#include <map>
#include <vector>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/io/group.hpp>
#include <millrace/engine/progress/followed_time.hpp>
#include <millrace/engine/progress/progress_note.hpp>

namespace millrace::detail {

/// What one thread knows of the event time of all the group's tasks: how far their sources have got, and which
/// watermark each is waiting for. It sees its own tasks, and reads the others' notes beside their committed offsets.
///
/// A due time that is stale or missing only makes a watermark move later, or more often.
class GroupProgress {
 public:
  explicit GroupProgress(const Environment& environment);

  /// False for a replay, and for a run whose topics are small and whose quiet partitions follow no others. Nothing is
  /// then noted or read.
  [[nodiscard]] bool in_use() const { return in_use_; }

  /// Starts an update, in which the thread's own tasks are noted one input at a time.
  void begin_update();
  void note_own(const PlannedInput& input, std::int32_t partition, const ProgressNote& note);
  /// Takes in what has come from the other tasks, and works out what follows.
  void end_update();

  /// The lowest watermark at which that task, or any task that it feeds, has something to do.
  [[nodiscard]] Time due_at(TaskId task) const;
  /// The same for the task that reads this partition.
  [[nodiscard]] Time due_at(const PlannedInput& input, std::int32_t partition) const;

  /// Whether any source's quiet partitions follow this one.
  [[nodiscard]] bool is_followed(const PlannedInput& source) const { return topics_.at(source.node).is_followed; }

  /// The event time that the source's quiet partitions follow, for one that was seen to be quiet at `seen_at`.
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
    /// Only for a source whose quiet partitions follow others.
    std::optional<FollowedTime> followed;
    bool is_followed = false;
  };

  [[nodiscard]] Time due_at(const Topic& topic, const Partition& partition) const;
  void read_other_notes();
  void find_due_downstream();
  void update_followed_time(Topic& follower) const;

  const Environment& environment_;
  bool in_use_ = false;
  /// By the place in the graph of the node that reads it.
  std::map<std::size_t, Topic> topics_;
  /// For each sub-topology: the lowest watermark at which any task beyond its repartitions has something to do.
  std::vector<Time> due_downstream_;
};

}  // namespace millrace::detail
