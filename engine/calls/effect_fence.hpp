#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <millrace/engine/packed_record.hpp>

namespace millrace::detail {

/// The input for which one effect stays off: what had been handled before a reset, or came before the application.
struct EffectFence {
  struct Topic {
    /// Tells it from a later topic of its name.
    std::string id;
    /// By partition: the first offset that had not been read.
    std::vector<std::int64_t> offsets;
  };

  struct Pending {
    std::int64_t acts_at = 0;
    /// It had become a dead letter, and had not been sent back.
    bool is_dead = false;
  };
  enum class Verdict { fires, handled, dead };

  /// As a task, it goes by the lowest watermark.
  static constexpr std::int32_t any_task = INT32_MAX;

  std::map<std::string, Topic, std::less<>> topics;
  /// Only where records wait for a watermark before the effect, so that to have read one is not to have handled it:
  /// each of the effect's tasks' watermarks, or one for all.
  std::vector<std::int64_t> watermarks;
  /// The watermarks are only for the records that a join has not paired.
  bool pairs_at_once = false;
  /// Records that had been read, but had not had the effect. Each stands for those made from it too.
  std::map<OwnedOrigin, Pending> unfinished;

  /// A pair has been handled if both its records have.
  [[nodiscard]] Verdict judge(const RecordInfo& info, std::int32_t task) const;
  /// The same, leaving `unfinished` aside.
  [[nodiscard]] bool covers(const Origin& origin, Time acts_at, std::int32_t task) const;

 private:
  /// The origin and those of all that the record has been paired with.
  [[nodiscard]] std::vector<OwnedOrigin> parts_of(const Origin& origin) const;
  [[nodiscard]] bool was_read(const OwnedOrigin& part) const;
  [[nodiscard]] const Pending* find_unfinished(OwnedOrigin part) const;
};

/// By the effect's name.
using EffectFences = std::map<std::string, EffectFence>;

}  // namespace millrace::detail
