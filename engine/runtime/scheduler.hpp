#pragma once

#include <vector>

#include <millrace/engine/runtime/assignment.hpp>

namespace millrace::detail {

/// Chooses what to read next. Results do not depend on its choices; the size of the state does.
///
/// Work downstream comes first, so that no backlog forms between sub-topologies. Then come tables that are loading.
/// Other sources take turns, and within one, or among those whose records meet, the partition that is furthest back in
/// event time goes first. If that one has records on their way, the others wait for it a little, rather than open
/// windows that cannot close.
class Scheduler {
 public:
  /// Takes in the tasks that are running. They must outlive this.
  Scheduler(Assignments& assignments, const Clock& clock);

  /// Processes one frame of a repartition, or takes one turn at firing. Returns false if there is no such work, or the
  /// sources are due a turn.
  bool finish_started_work();

  /// Processes one batch of a source, after `finish_started_work` has returned false. Returns false if there is nothing
  /// to do.
  bool read_source();

  /// Whether any source is far from its end.
  [[nodiscard]] bool behind() const;

  /// Says in the log when a quiet partition holds windows open, and what to set.
  void report_stalls();

  /// The share of bounded sources that has been read, if all know their sizes.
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
    /// The last record before the stall that was last reported.
    Time reported_stall = time_before_all;
  };

  bool pull(Source& source);

  const Clock& clock_;
  /// Downstream first.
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
