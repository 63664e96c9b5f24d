#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include <millrace/engine/dead_letter/listing.hpp>
#include <millrace/engine/graph/packed_record.hpp>
#include <millrace/engine/operators/async/effect_fence.hpp>
#include <millrace/engine/recovery/checkpoint.hpp>

namespace millrace::detail {

/// Reads a stopped application's internal topics to find how far it has read, and which records are unfinished. The
/// topics are found through the checkpoints, so the plan may be from another version of the program.
class PendingWork {
 public:
  struct Unfinished {
    OwnedOrigin origin;
    Time effective_time;
    /// The record has already had the effect at which it waits.
    bool is_called = false;
    bool is_dead = false;
  };

  /// Throws `Error`.
  PendingWork(const Plan& plan, const ReadWhole& read);

  /// Adds the dead letters that have not been resent to `unfinished`.
  void read_dead_letters(const IdOfTopic& id_of);

  /// Whether the application has committed since it was created or last reset.
  bool has_run = false;
  /// For each topic, by its name and id: the first unread offset of each partition.
  std::map<std::pair<std::string, std::string>, std::vector<std::int64_t>> offsets;
  /// The unfinished records, by the name of the store or topic at which they wait.
  std::map<std::string, std::vector<Unfinished>> unfinished;
  /// For each store, a watermark for each task. For an effect or a lookup, this is the watermark of its input.
  std::map<std::string, std::vector<std::int64_t>> watermarks;
  /// For each effect that has been imported, see `moved_watermark_key`.
  std::map<std::string, std::int64_t> moved_watermarks;
  /// For each effect, by name: the records that had the effect ahead of its watermark.
  std::map<std::string, std::set<OwnedOrigin>> fired;
  /// For each `deduplicate`, by name: the copies that have passed.
  std::map<std::string, std::vector<EffectFence::FirstCopy>> first_copies;

 private:
  void read_home(const std::string& name, std::vector<std::string>& homes);
  void note(const Checkpoint& checkpoint, std::vector<std::string>& homes);
  void read_frames(const std::string& topic, const std::vector<std::int64_t>& read_up_to);
  void read_resent(const std::string& home, const std::vector<std::int64_t>& read_up_to);

  const Plan& plan_;
  const ReadWhole& read_;
  std::map<std::string, std::vector<std::int64_t>> repartitions_;
  /// For each store of the program that ran last, the name of the sub-topology whose changelog holds it.
  std::map<std::string, std::string> homes_of_stores_;
};

}  // namespace millrace::detail
