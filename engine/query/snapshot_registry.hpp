#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <millrace/core/time.hpp>
#include <millrace/engine/io/group.hpp>
#include <millrace/engine/shuffle/frame.hpp>
#include <millrace/state/snapshot.hpp>

namespace millrace::detail {

/// Which panes a store of fixed windows has, and how far its closing has got.
struct PaneListing {
  std::vector<Span> spans;
  std::int64_t closing_start = 0;
  std::string closing_key;
};

/// A task's state as of one commit. Safe from any thread. As for a `Snapshot`, hold it only for a bounded time.
class TaskSnapshot {
 public:
  /// By the nodes' places in the graph: the lowest of those of the task's inputs that feed each.
  using Watermarks = std::map<std::size_t, Time>;

  TaskSnapshot(std::shared_ptr<const Snapshot> backend, Watermarks read, Watermarks reflected)
      : backend_(std::move(backend)), read_(std::move(read)), reflected_(std::move(reflected)) {}

  [[nodiscard]] const Snapshot& backend() const { return *backend_; }
  /// All the work that this one has made due is done.
  [[nodiscard]] Time watermark(std::size_t node) const {
    return reflected_.empty() ? time_before_all : reflected_.at(node);
  }
  /// No work has gone beyond this one.
  [[nodiscard]] Time watermark_read(std::size_t node) const { return read_.at(node); }

  /// The first query that needs a node's panes lists them for all that follow.
  [[nodiscard]] const PaneListing* panes(std::size_t node) const;
  const PaneListing& remember(std::size_t node, PaneListing panes) const;

 private:
  std::shared_ptr<const Snapshot> backend_;
  Watermarks read_;
  Watermarks reflected_;
  mutable std::mutex mutex_;
  mutable std::map<std::size_t, PaneListing> panes_;
};

/// Where a process's tasks put their committed state for queries, so that neither waits for the other. Safe from any
/// thread.
class SnapshotRegistry {
 public:
  /// One task's, for as long as it runs. It must go before the task's disk does.
  class Place {
   public:
    Place(SnapshotRegistry& snapshots, TaskId task) : snapshots_(snapshots), task_(task) {}
    Place(const Place&) = delete;
    Place& operator=(const Place&) = delete;
    ~Place() { show(nullptr); }

    void show(std::shared_ptr<const TaskSnapshot> view) const;

   private:
    SnapshotRegistry& snapshots_;
    TaskId task_;
  };

  /// Null unless the task runs in this process.
  [[nodiscard]] std::shared_ptr<const TaskSnapshot> view(TaskId task) const;
  [[nodiscard]] std::vector<TaskId> tasks() const;

 private:
  mutable std::mutex mutex_;
  std::map<TaskId, std::shared_ptr<const TaskSnapshot>> views_;
};

}  // namespace millrace::detail
