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
  /// The id changes when the topic is deleted and created again. It is empty if the broker gives topics no ids.
  std::string topic_id;
  std::int64_t begin = 0;
  /// The end offset, which counts the records of open transactions too.
  std::int64_t end = 0;
  /// How long compaction is sure to keep a tombstone. It is `never` if tombstones are kept forever.
  Duration tombstone_life{};
};

/// The offsets that must be fetched from the cluster before a task's state is restored. They are fetched only once no
/// open transaction can change the task's group offsets. Until then, the last commit of an earlier owner could still
/// land beyond the changelog's end.
struct RestoreOffsets {
  struct Input {
    std::optional<std::int64_t> group_offset;
    /// The offset to start at if the task has no checkpoint for the input.
    std::int64_t start = 0;
  };

  /// In the order of `Subtopology::inputs_of`.
  std::vector<Input> inputs;
  ChangelogExtent changelog;
};

/// Reads an application's changelogs. None of its functions blocks.
class Changelogs {
 public:
  /// Returns nothing until the offsets have arrived, and must not be called after that. Throws `Error` if they cannot
  /// be fetched. A fetch may be put off until one of these functions is first called, so that all requests made by then
  /// are sent together.
  using PendingOffsets = std::function<std::optional<RestoreOffsets>()>;

  virtual ~Changelogs() = default;
  [[nodiscard]] virtual PendingOffsets restore_offsets(const Subtopology& subtopology, std::int32_t partition) = 0;
  [[nodiscard]] virtual std::unique_ptr<Reader> read(const std::string& topic, std::int32_t partition,
                                                     std::int64_t offset) = 0;
};

}  // namespace millrace::detail
