#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>

#include <millrace/engine/operators/async/call_executor.hpp>
#include <millrace/engine/operators/read_models/destination.hpp>
#include <millrace/state/object_type.hpp>

namespace millrace::detail {

/// Changes that a task shares with the thread that writes them. Either the task or the write may end first.
struct WriteBatch {
  /// Owns the keys and values to which `changes` point.
  std::deque<Scratch> objects;
  std::string application;
  std::vector<Destination::Change> changes;
  std::function<void()> wake;
  /// Set if the changes can never be written. Read it only after `done` is true.
  std::optional<std::string> permanent_error;
  std::atomic<bool> done = false;
};

/// Writes one read model's batches one at a time, and retries each until it succeeds or fails permanently. Safe from
/// any thread.
class SinkWriter : public std::enable_shared_from_this<SinkWriter> {
 public:
  SinkWriter(std::string name, std::shared_ptr<Destination> destination)
      : name_(std::move(name)), destination_(std::move(destination)) {}

  /// Queues a batch. The writer abandons the batch if its task drops it.
  void submit(const std::shared_ptr<WriteBatch>& batch);

  /// Tries once to write the batch, on this thread.
  void attempt(WriteBatch& batch);

  /// Calls `use` with the destination, between two attempts.
  decltype(auto) with_destination(const auto& use) {
    const std::scoped_lock lock(destination_mutex_);
    return use(*destination_);
  }

 private:
  void write_until_done(const std::weak_ptr<WriteBatch>& queued);

  const std::string name_;
  const std::shared_ptr<Destination> destination_;
  std::mutex destination_mutex_;
  const std::shared_ptr<CallExecutor> executor_ = std::make_shared<CallExecutor>(1, true);
  /// The attempts that have failed since the last success.
  std::uint64_t failures_ = 0;
};

}  // namespace millrace::detail
