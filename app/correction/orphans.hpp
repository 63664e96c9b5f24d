#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include <millrace/app/correction/keyed_output.hpp>
#include <millrace/app/correction/output_progress.hpp>
#include <millrace/app/correction/reset_note.hpp>

namespace millrace::detail {

/// Lists the outputs, and says for each why orphans could stay in it after a reset with this note.
[[nodiscard]] std::vector<std::string> obstacles_to_orphan_removal(ClusterAccess& cluster, const ResetNote& note);

/// Deletes the orphans of a reset: the rows of read models and of compacted topics that the application wrote before
/// the reset, and has not written again although it has read their input again.
///
/// Deleting a row too early does no lasting harm, because the row's next write brings it back. But a row whose input
/// is not read again would be lost for good, so such rows are kept.
class OrphanRemoval {
 public:
  enum class Status : std::uint8_t { catching_up, unfinished, finished };

  /// The cluster must outlive this object.
  OrphanRemoval(ClusterAccess& cluster, ResetNote note) : cluster_(cluster), note_(std::move(note)) {}

  /// Does what can be done now. Call it again after a pause, until it has finished. Throws `Error`.
  [[nodiscard]] Status step();

 private:
  /// Only rows with event times in `[from, until)` are known to be orphans. Later ones may still be written again.
  struct Bounds {
    Time from;
    Time until;
  };

  [[nodiscard]] bool has_caught_up(const kafka::Checkpoints& checkpoints);
  [[nodiscard]] std::optional<Time> input_whole_from(const kafka::Checkpoints& checkpoints) const;
  [[nodiscard]] bool remove_from(const PlannedOutput& output, const Bounds& bounds);
  [[nodiscard]] bool remove_from(KeyedOutput& output, const Bounds& bounds,
                                 const std::function<bool(const OutputRow&)>& is_old);
  Status finish();

  ClusterAccess& cluster_;
  ResetNote note_;
  /// The offsets that the tasks must reach. Those of a repartition topic are added when its writers have caught up.
  kafka::Offsets goals_;
  /// The number of orphans that the last step has found in each output.
  std::map<std::string, std::size_t> last_counts_;
  std::set<std::string> finished_;
};

}  // namespace millrace::detail
