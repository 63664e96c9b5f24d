#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <millrace/engine/graph/packed_record.hpp>

namespace millrace::detail {

struct Candidate;

/// The input for which one effect stays off: what had been handled before a reset, or came before the application.
struct EffectFence {
  struct Topic {
    /// Tells it from a later topic of its name.
    std::string id;
    /// By partition: the first offset that had not been read.
    std::vector<std::int64_t> offsets;
  };

  struct Pending {
    /// Its effective time. The ledger stores the member under this name.
    std::int64_t acts_at = 0;
    /// It had become a dead letter, and had not been sent back.
    bool is_dead = false;
    /// It had come as far as the effect.
    bool is_at_effect = false;
  };

  /// How far the application had come between one reset and the next. Lives are kept apart: one may have read a pair's
  /// left record and the next its right one, and neither has made the pair.
  struct Generation {
    std::map<std::string, Topic, std::less<>> topics;
    /// Only where the watermark makes records for the effect: each of the effect's tasks' watermarks, or one for all.
    std::vector<std::int64_t> watermarks;
    /// Records that had been read, but had not had the effect. Each stands for those made from it too.
    std::map<OwnedOrigin, Pending> unfinished;
    /// Records that the watermark had made and that had had the effect, though they are not behind `watermarks`.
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

  /// In an origin, it stands for the name of a store that the program no longer has.
  static constexpr const char* any_store = "";

  /// The latest first.
  std::vector<Generation> generations;
  /// By the name of a `deduplicate` before the effect, in the order of their ids.
  std::map<std::string, std::vector<FirstCopy>> first_copies;

  /// The record has come to the effect in one of so many `tasks`.
  [[nodiscard]] Verdict judge(const Candidate& candidate, std::int32_t task, std::int32_t tasks) const;
};

/// By the effect's name.
using EffectFences = std::map<std::string, EffectFence>;

}  // namespace millrace::detail
