#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <millrace/engine/graph/packed_record.hpp>

namespace millrace::detail {

struct Candidate;

/// Describes the input for which one effect must not be called: input that was handled before a reset, or that is older
/// than the application.
struct EffectFence {
  struct Topic {
    /// Kafka's id of the topic, which tells it from a later topic with the same name.
    std::string id;
    /// For each partition, the first offset that had not been read.
    std::vector<std::int64_t> offsets;
  };

  struct Pending {
    /// The record's effective time. The ledger stores the member under this name.
    std::int64_t acts_at = 0;
    /// The record had become a dead letter, and had not been resent.
    bool is_dead = false;
    /// The record had reached the effect.
    bool is_at_effect = false;
  };

  /// How far the application got between one reset and the next. Generations are not merged: one may have read the left
  /// record of a pair and the next the right record, and then neither has made the pair.
  struct Generation {
    std::map<std::string, Topic, std::less<>> topics;
    /// The watermark of each of the effect's tasks, or one watermark for all. Empty unless the effect gets records that
    /// are emitted as the watermark moves.
    std::vector<std::int64_t> watermarks;
    /// Records that had been read, but had not had the effect. Each entry also covers the records derived from it.
    std::map<OwnedOrigin, Pending> unfinished;
    /// Records that were emitted as the watermark moved and had the effect, but are not behind `watermarks`.
    std::set<OwnedOrigin> fired;
  };

  /// The copy of an event that `deduplicate` had passed on.
  struct FirstCopy {
    /// The digest of the event's id.
    std::uint64_t id = 0;
    /// Up to this time, other copies were dropped.
    std::int64_t until = 0;
    OwnedOrigin origin;
  };

  enum class Verdict { fires, handled, dead };

  /// Replaces, in an origin, the name of a store that the program no longer has.
  static constexpr const char* any_store = "";

  /// The latest generation comes first.
  std::vector<Generation> generations;
  /// For each `deduplicate` upstream of the effect, by its name: the first copies, sorted by id.
  std::map<std::string, std::vector<FirstCopy>> first_copies;

  /// Decides whether to call the effect for a record that has reached it in task number `task` of `tasks`.
  [[nodiscard]] Verdict judge(const Candidate& candidate, std::int32_t task, std::int32_t tasks) const;
};

/// By the effect's name.
using EffectFences = std::map<std::string, EffectFence>;

}  // namespace millrace::detail
