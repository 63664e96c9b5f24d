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

/// What a stopped application's topics say of the records that it has read. Its checkpoints lead to those topics, so
/// the plan may be of another version of its program.
class PendingWork {
 public:
  struct Unfinished {
    OwnedOrigin origin;
    Time effective_time;
    /// It has had the effect at which it waits.
    bool is_called = false;
    bool is_dead = false;
  };

  /// Throws `Error`.
  PendingWork(const Plan& plan, const ReadWhole& read);

  /// Adds those that are waiting to the unfinished records.
  void read_dead_letters(const IdOfTopic& id_of);

  /// It has committed since it was made or last reset.
  bool has_run = false;
  /// By a topic's name and id: each partition's first unread offset.
  std::map<std::pair<std::string, std::string>, std::vector<std::int64_t>> offsets;
  /// By the store or the topic at which they wait.
  std::map<std::string, std::vector<Unfinished>> unfinished;
  /// For every store, one for each task. Those of effects and lookups are the watermarks of their inputs.
  std::map<std::string, std::vector<std::int64_t>> watermarks;
  /// By an effect's name: the records that had had it ahead of its watermark.
  std::map<std::string, std::set<OwnedOrigin>> fired;
  /// By the name of a de-duplication.
  std::map<std::string, std::vector<EffectFence::FirstCopy>> first_copies;

 private:
  void read_home(const std::string& name, std::vector<std::string>& homes);
  void note(const Checkpoint& checkpoint, std::vector<std::string>& homes);
  void read_frames(const std::string& topic, const std::vector<std::int64_t>& read_up_to);
  void read_resent(const std::string& home, const std::vector<std::int64_t>& read_up_to);

  const Plan& plan_;
  const ReadWhole& read_;
  std::map<std::string, std::vector<std::int64_t>> repartitions_;
  /// Of the stores that the last program had.
  std::map<std::string, std::string> homes_of_stores_;
};

}  // namespace millrace::detail
