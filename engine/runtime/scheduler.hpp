#pragma once

#include <vector>

#include <millrace/engine/runtime/assignment.hpp>

namespace millrace::detail {

/// Chooses which input to read next. Its choices affect the size of the state, but never the results.
///
/// Work downstream comes first, so that no backlog forms between sub-topologies. Tables that are loading come next. The
/// other sources take turns. Within a source, or among sources whose records meet, the partition that is furthest back
/// in event time goes first. If that partition has records on their way, the others wait briefly for it, so that they
/// do not open windows that cannot close yet.
class Scheduler {
 public:
  /// Schedules the tasks that are running now. They must outlive the scheduler.
  Scheduler(Assignments& assignments, const Clock& clock);

  /// Processes one frame of a repartition, or takes one turn at firing. Returns false if there is no such work, or if
  /// it is the sources' turn.
  bool finish_started_work();

  /// Processes one batch of a source. Call it after `finish_started_work` has returned false. Returns false if there is
  /// nothing to do.
  bool read_source();

  /// Whether any source is far from its end.
  [[nodiscard]] bool behind() const;

  /// Logs a warning, with the setting to change, when a quiet partition holds windows open.
  void report_stalls();

  /// Returns the fraction of the bounded sources that has been read, if the sizes of all of them are known.
  [[nodiscard]] std::optional<double> progress() const;

 private:
  template <class In>
  struct Slot {
    Task* task;
    In* input;
  };
  struct Source {
    std::vector<Slot<SourceInput>> partitions;
    Time reported_at = time_before_all;
    /// When the last record arrived before the stall that was last reported.
    Time reported_stall = time_before_all;
  };

  bool pull(Source& source);

  const Clock& clock_;
  /// The tasks, with those furthest downstream first.
  std::vector<Task*> tasks_;
  std::vector<Slot<FrameInput>> repartitions_;
  std::vector<Source> sources_;
  std::vector<Slot<SourceInput>> loading_;
  std::size_t repartition_turn_ = 0;
  std::size_t source_turn_ = 0;
  std::size_t reads_ = 0;
  int frames_in_a_row_ = 0;
};

}  // namespace millrace::detail
