#pragma once

#include <memory>
#include <optional>
#include <string>

#include <millrace/engine/recovery/changelog.hpp>

namespace millrace::detail {

/// Returns a name such as `orders-2`. It names the task in the log, and the task's folder in the state directory.
[[nodiscard]] std::string task_name(const Subtopology& subtopology, std::int32_t partition);

/// This process's copy of one task's state. It is brought up to date in bounded steps that never block. The replica
/// first claims the task's backend, then fetches the `RestoreOffsets`, and then reads the changelog.
class Replica {
 public:
  struct Dependencies {
    /// Null in a replay, whose backends start empty.
    Changelogs* changelogs;
    StateBackends& backends;
    const Clock& clock;
  };

  /// `directory` names the state backend. If it is empty, the task's name is used.
  Replica(const Dependencies& dependencies, const Subtopology& subtopology, std::int32_t partition,
          Changelog::Reading reading = Changelog::Reading::to_end, const std::string& directory = "");

  /// Takes one step, and returns whether it made progress.
  bool step();

  /// Whether the backend holds everything that was committed when the offsets were fetched.
  [[nodiscard]] bool restored() const {
    return backend_ && (dependencies_.changelogs == nullptr || (changelog_ && changelog_->restored()));
  }
  /// Whether the replica has fetched its offsets, and is still reading the changelog.
  [[nodiscard]] bool reading() const { return changelog_ && !changelog_->restored(); }

  /// Starts the restore again with fresh offsets, because a transaction may have added to the changelog. A damaged
  /// backend is cleared.
  void restart();

  /// Whether another thread holds the task's backend, or is waiting for it.
  [[nodiscard]] bool contested() const { return claim_.contested(); }

  /// These may be used once the replica is restored. In a replay, only the backend exists.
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
  std::string directory_;
  BackendClaims::Claim claim_;
  std::unique_ptr<StateBackend> backend_;
  Changelogs::PendingOffsets pending_offsets_;
  RestoreOffsets restore_offsets_;
  std::optional<Changelog> changelog_;
};

}  // namespace millrace::detail
