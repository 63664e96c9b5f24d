#pragma once

#include <memory>
#include <optional>
#include <string>

#include <millrace/engine/recovery/changelog.hpp>

namespace millrace::detail {

/// `orders-2`. It names the task in the log, and its folder in the state directory.
[[nodiscard]] std::string task_name(const Subtopology& subtopology, std::int32_t partition);

/// This process's copy of one task's state. It goes in bounded steps, none of which waits, toward being up to date: it
/// takes its turn at the disk, has the cluster surveyed, and reads the changelog.
class Replica {
 public:
  struct Dependencies {
    /// Null in a replay, whose disks start empty.
    Changelogs* changelogs;
    StateBackends& backends;
    const Clock& clock;
  };

  Replica(const Dependencies& dependencies, const Subtopology& subtopology, std::int32_t partition,
          Changelog::Reading reading = Changelog::Reading::to_end);

  /// Returns whether it got any further.
  bool step();

  /// Whether the disk holds all that was committed when the survey was taken.
  [[nodiscard]] bool restored() const {
    return backend_ && (dependencies_.changelogs == nullptr || (changelog_ && changelog_->restored()));
  }
  /// Whether it has its survey, and lacks only records.
  [[nodiscard]] bool reading() const { return changelog_ && !changelog_->restored(); }

  /// Forgets what it knew of the changelog, to which a transaction may or may not have added. A damaged disk is
  /// cleared.
  void restart();

  /// Whether another thread has the disk, or waits for it.
  [[nodiscard]] bool contested() const { return claim_.contested(); }

  /// These are there once it is restored, though only the disk in a replay.
  [[nodiscard]] StateBackend& backend() const { return *backend_; }
  [[nodiscard]] const RestoreOffsets& restore_offsets() const { return restore_offsets_; }
  [[nodiscard]] Changelog& changelog() { return *changelog_; }
  [[nodiscard]] const Changelog& changelog() const { return *changelog_; }

  [[nodiscard]] const Subtopology& subtopology() const { return subtopology_; }
  [[nodiscard]] std::int32_t partition() const { return partition_; }
  [[nodiscard]] std::string name() const { return task_name(subtopology_, partition_); }

 private:
  Dependencies dependencies_;
  const Subtopology& subtopology_;
  std::int32_t partition_;
  Changelog::Reading reading_;
  BackendClaims::Claim claim_;
  std::unique_ptr<StateBackend> backend_;
  Changelogs::PendingOffsets pending_offsets_;
  RestoreOffsets restore_offsets_;
  std::optional<Changelog> changelog_;
};

}  // namespace millrace::detail
