#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include <millrace/engine/context/task_listener.hpp>
#include <millrace/state/snapshot.hpp>

namespace millrace::detail {

/// A task's state as of one commit. It is safe to use from any thread. As with a `Snapshot`, hold it only for a bounded
/// time.
class TaskSnapshot {
 public:
  /// Data that a store's reader has derived from the snapshot, and caches for later queries.
  struct Index {
    virtual ~Index() = default;
  };

  TaskSnapshot(std::shared_ptr<const Snapshot> state, TaskWatermarks watermarks)
      : state_(std::move(state)), watermarks_(std::move(watermarks)) {}

  [[nodiscard]] const Snapshot& state() const { return *state_; }

  /// All the work that this watermark has made due at the node is done.
  [[nodiscard]] Time watermark(std::size_t node) const {
    return watermarks_.reflected.empty() ? time_before_all : watermarks_.reflected.at(node);
  }
  /// No work at the node has gone beyond this watermark.
  [[nodiscard]] Time watermark_read(std::size_t node) const { return watermarks_.read.at(node); }

  /// Null until `keep_index` has been called for the node.
  [[nodiscard]] const Index* index_of(std::size_t node) const;
  /// Caches the index and returns it. If another thread has already cached one for the node, returns that one instead.
  const Index& keep_index(std::size_t node, std::unique_ptr<const Index> index) const;

 private:
  std::shared_ptr<const Snapshot> state_;
  TaskWatermarks watermarks_;
  mutable std::mutex mutex_;
  mutable std::map<std::size_t, std::unique_ptr<const Index>> indexes_;
};

/// Holds the last committed state of each task that runs in this process, so that queries and tasks never wait for each
/// other. It is safe to use from any thread.
class SnapshotRegistry : public TaskListener {
 public:
  void on_committed_state(TaskId task, StateBackend& backend, const TaskWatermarks& watermarks) override;
  void on_task_stopped(TaskId task) override { replace(task, nullptr); }

  /// Null unless the task runs in this process.
  [[nodiscard]] std::shared_ptr<const TaskSnapshot> snapshot_of(TaskId task) const;
  [[nodiscard]] std::vector<TaskId> tasks() const;

 private:
  void replace(TaskId task, std::shared_ptr<const TaskSnapshot> snapshot);

  mutable std::mutex mutex_;
  std::map<TaskId, std::shared_ptr<const TaskSnapshot>> snapshots_;
};

}  // namespace millrace::detail
