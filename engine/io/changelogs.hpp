#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <millrace/engine/io/topics.hpp>
#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail {

struct ChangelogExtent {
  /// Changes when the topic is deleted and created anew. It is empty if the broker gives topics no ids.
  std::string topic_id;
  std::int64_t begin = 0;
  /// Beyond the records of open transactions too.
  std::int64_t end = 0;
  /// How long compaction is sure to keep a tombstone. It is `never` if tombstones stay for ever.
  Duration tombstone_life{};
};

/// What must be known of the cluster before a task's state is read. It is taken once no transaction is about to change
/// the task's group offsets: until then, an earlier owner's last commit may yet land beyond the changelog's end.
struct RestoreOffsets {
  struct Input {
    std::optional<std::int64_t> group_offset;
    /// Where to start if the task has no checkpoint for it.
    std::int64_t start = 0;
  };

  /// In the order of `Subtopology::inputs_of`.
  std::vector<Input> inputs;
  ChangelogExtent changelog;
};

/// The reading side of an application's changelogs. Nothing here waits.
class Changelogs {
 public:
  /// Gives nothing until the survey is ready, and is not called after that. Throws `Error`. Surveys may wait for the
  /// first call of any inquiry, so that all that were asked for by then are taken together.
  using PendingOffsets = std::function<std::optional<RestoreOffsets>()>;

  virtual ~Changelogs() = default;
  [[nodiscard]] virtual PendingOffsets restore_offsets(const Subtopology& subtopology, std::int32_t partition) = 0;
  [[nodiscard]] virtual std::unique_ptr<Reader> read(const std::string& topic, std::int32_t partition,
                                                     std::int64_t offset) = 0;
};

}  // namespace millrace::detail
