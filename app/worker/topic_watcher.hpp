#pragma once

#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include <millrace/connectors/kafka/admin/admin.hpp>
#include <millrace/engine/planner/plan.hpp>

namespace millrace::detail {

/// Whether one of the graph's sources has this topic by name. A plan's other source topics come from patterns.
[[nodiscard]] bool names_source(const Graph& graph, const std::string& topic);

/// A plan has a source for each topic that matched a pattern when the plan was made. If another such topic appears, the
/// plan's watermarks overlook it, and windows would close without its records. This class notices such topics, so that
/// the worker can plan again. It lists the cluster's topics every two seconds, and for `confirm`. Safe from any thread.
class TopicWatcher {
 public:
  /// `graph` has the patterns, and must outlive this object. Throws `kafka::NoAnswer`.
  TopicWatcher(const Graph& graph, const Plan& plan, PlanOptions options, const KafkaSettings& kafka);

  /// Returns the matching topics that have been seen and that the plan lacks. It does not wait for Kafka.
  [[nodiscard]] std::vector<std::string> new_topics() const;

  /// Returns a topic of the plan that has been gone for several seconds, or an empty string.
  [[nodiscard]] std::string deleted_topic() const;

  /// Call this before each commit, once its watermarks are decided. Throws `TransactionLost` unless Kafka confirms that
  /// the plan lacks no topic. It does nothing if the patterns feed no state and nothing that goes by event time,
  /// because a topic that is found later then gives the same results.
  void confirm();

 private:
  void look();
  void keep_looking(const std::stop_token& stop);

  const Graph& graph_;
  std::vector<std::string> planned_;
  bool confirms_commits_;
  kafka::Admin admin_;

  mutable std::mutex mutex_;
  /// Its `topics` are those that the patterns were last matched against.
  PlanOptions options_;
  std::vector<std::string> new_topics_;
  std::optional<std::chrono::steady_clock::time_point> incomplete_since_;
  std::string deleted_topic_;
  std::jthread thread_{[this](const std::stop_token& stop) { keep_looking(stop); }};
};

}  // namespace millrace::detail
