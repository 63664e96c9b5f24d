#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <millrace/app/http/owner_directory.hpp>
#include <millrace/app/http/peers.hpp>
#include <millrace/engine/query/answering.hpp>

namespace millrace::detail {

/// The merged results of all the tasks of a store.
struct CombinedResult {
  QueryResult share{};
  /// For each task that has not answered, by name: the reason. Only a query for a page can have missing tasks.
  std::map<std::string, std::string> missing;

  /// Returns nothing if there is no watermark yet.
  [[nodiscard]] std::optional<Time> watermark() const;
};

/// Answers queries for the whole application. It reads this worker's tasks directly, and asks the owners of the other
/// tasks. Safe from any thread.
class Queries {
 public:
  /// `plan` and `snapshots` must outlive this object.
  Queries(const Plan& plan, const SnapshotRegistry& snapshots, const std::string& token, const PeerTls& tls = {});

  /// Call this once, when the tasks are known. Until then every query throws `Unavailable`. Without `kafka`, no other
  /// workers are asked.
  void open(std::vector<TaskId> tasks, const std::optional<KafkaSettings>& kafka);

  /// Makes `ask` throw a plain `Error` from now on, because a retry would not help.
  void close() { closed_ = true; }

  /// Makes `ask` pass its queries on to those of a later plan, which has the same stores. So a reader of a store stays
  /// valid when the worker plans again.
  void forward_to(std::shared_ptr<Queries> successor);

  [[nodiscard]] const std::vector<ReadableStore>& stores() const { return stores_; }
  /// All the tasks of the application. Empty before `open`.
  [[nodiscard]] std::span<const TaskId> tasks() const { return open_ ? tasks_ : std::span<const TaskId>(); }

  /// Throws `BadQuery`. Throws `Unavailable` if a task that may have the key does not answer, or if no task answers for
  /// a page.
  [[nodiscard]] CombinedResult ask(const ReadableStore& store, const StoreQuery& question,
                                   Urgency urgency = Urgency::usual);

  /// Answers from this worker's tasks only. Throws `BadQuery` or `Unavailable`.
  [[nodiscard]] QueryResult answer_peer(const PeerQuery& asked, Urgency urgency) const;

  /// For each worker that owns tasks, by address: its status, or the reason why it has not answered. This worker may be
  /// among them.
  [[nodiscard]] std::map<std::string, std::variant<WorkerStatus, std::string>> workers();

 private:
  class Search;

  const Plan& plan_;
  const SnapshotRegistry& snapshots_;
  std::vector<ReadableStore> stores_;
  Peers peers_;
  std::atomic<bool> closed_ = false;
  std::mutex successor_mutex_;
  std::shared_ptr<Queries> successor_;

  /// The members below never change once `open_` is set.
  std::atomic<bool> open_ = false;
  std::vector<TaskId> tasks_;
  /// The number of partitions of each sub-topology.
  std::vector<std::int32_t> partitions_;
  std::optional<OwnerDirectory> directory_;
};

}  // namespace millrace::detail
