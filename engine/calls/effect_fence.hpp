#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include <millrace/core/record_info.hpp>

namespace millrace::detail {

/// The input for which one effect stays off: what had been handled before a reset, or came before the application.
struct EffectFence {
  struct Topic {
    /// Tells it from a later topic of its name.
    std::string id;
    /// By partition: the first offset that had not been read.
    std::vector<std::int64_t> offsets;
  };
  /// A record's topic, partition, offset and branch. It stands for those made from it too.
  using Place = std::tuple<std::string, std::int32_t, std::int64_t, std::string>;

  /// As a task, it goes by the lowest watermark.
  static constexpr std::int32_t any_task = INT32_MAX;

  std::map<std::string, Topic, std::less<>> topics;
  /// Only where windows or queues in time order come before the effect, so that to have read a record is not to have
  /// handled it: each of the effect's tasks' watermarks, or one for all.
  std::vector<std::int64_t> watermarks;
  /// Records that had been read, but were still on their way or awaited a call, with the times at which they act.
  std::map<Place, std::int64_t> unfinished;

  [[nodiscard]] bool holds_back(const RecordInfo& info, std::int32_t task) const;
  /// The same, leaving `unfinished` aside.
  [[nodiscard]] bool covers(const Origin& origin, Time acts_at, std::int32_t task) const;
};

/// By the effect's name.
using EffectFences = std::map<std::string, EffectFence>;

}  // namespace millrace::detail
