#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <millrace/app/http/owner_directory.hpp>
#include <millrace/app/http/peers.hpp>
#include <millrace/engine/query/answering.hpp>

namespace millrace::detail {

/// What all of a store's tasks have to say.
struct CombinedResult {
  QueryResult share{};
  /// Why each task that has not answered has not, by its name. Only a page can have any.
  std::map<std::string, std::string> missing;

  /// Nothing before the first.
  [[nodiscard]] std::optional<Time> watermark() const;
};

/// Answers for the whole application, from this worker's tasks and by asking the owners of the others. Safe from any
/// thread.
class Queries {
 public:
  /// The plan and the showcase must outlive it.
  Queries(const Plan& plan, const SnapshotRegistry& snapshots, const std::string& token);

  /// Call it once, when the tasks are known. Until then all is `Unavailable`. Without `kafka`, there are no other
  /// workers.
  void open(std::vector<TaskId> tasks, const std::optional<KafkaSettings>& kafka);

  /// From now on `ask` throws a plain `Error`, as to ask again would not help.
  void close() { closed_ = true; }

  [[nodiscard]] const std::vector<ReadableStore>& stores() const { return stores_; }
  /// Of the application. None before `open`.
  [[nodiscard]] std::span<const TaskId> tasks() const { return open_ ? tasks_ : std::span<const TaskId>(); }

  /// Throws `BadQuery`, and `Unavailable` if a task that may have the key, or every task of a page, does not answer.
  [[nodiscard]] CombinedResult ask(const ReadableStore& store, const StoreQuery& question,
                                   Urgency urgency = Urgency::usual);

  /// From this worker's tasks alone. It throws likewise.
  [[nodiscard]] QueryResult answer_peer(const PeerQuery& asked, Urgency urgency) const;

  /// The addresses of the workers that own tasks, maybe this one's too, each with its status or why it has given none.
  [[nodiscard]] std::map<std::string, std::variant<WorkerStatus, std::string>> workers();

 private:
  class Search;

  const Plan& plan_;
  const SnapshotRegistry& snapshots_;
  std::vector<ReadableStore> stores_;
  Peers peers_;
  std::atomic<bool> closed_ = false;

  /// The rest never changes once this is set.
  std::atomic<bool> open_ = false;
  std::vector<TaskId> tasks_;
  /// By sub-topology.
  std::vector<std::int32_t> partitions_;
  std::optional<OwnerDirectory> directory_;
};

}  // namespace millrace::detail
