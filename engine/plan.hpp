#pragma once

#include <optional>
#include <string>
#include <vector>

#include <millrace/engine/graph.hpp>

namespace millrace::detail {

/// A topic that a sub-topology reads: a user's, or a repartition topic.
struct PlannedInput {
  std::size_t node = 0;
  std::string topic;
  /// For a user's topic, with the command line's overrides applied.
  std::optional<SourceNode> source;
  /// For a repartition topic, the sub-topology that writes it.
  std::size_t upstream = 0;
  /// Something downstream of it acts on event time.
  bool time_based = false;
  /// Something downstream of it keeps state.
  bool stateful = false;
  /// Something relies on its records' keys, and on each key's keeping to one partition.
  bool needs_keys = false;
  /// No record with an earlier Kafka timestamp is needed.
  Time read_from = time_before_all;
  /// A partition ends once its watermark is here. Only a replay of a range of time sets it.
  Time read_until = time_after_all;
};

/// Nodes that pass records in memory. It runs as one task for each partition of its inputs.
struct Subtopology {
  /// After its first input, never numbered, so that its state outlives changes elsewhere in the topology.
  std::string name;
  std::string changelog;
  std::vector<PlannedInput> inputs;
  std::vector<std::size_t> nodes;
  std::vector<StoreDescription> stores;
};

struct PlanOptions {
  std::string app_id;
  std::optional<Duration> max_delay;
  std::optional<Duration> idle_timeout;
  bool trust_future_times = false;
  /// A replay gives only the results between these.
  Time from = time_before_all;
  Time to = time_after_all;
};

/// A checked graph, cut into sub-topologies at its repartitions, with the names of its topics.
class Plan {
 public:
  /// Throws `SetupError` for a topology that no command could run, or an empty range.
  Plan(const Graph& graph, const PlanOptions& options);

  /// Throws `SetupError` unless the sources state what such a run needs: a live one, or a replay.
  void check_sources(bool live) const;

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const std::string& app_id() const { return app_id_; }
  /// Each comes after those that feed it.
  [[nodiscard]] const std::vector<Subtopology>& subtopologies() const { return subtopologies_; }
  [[nodiscard]] std::vector<std::string> source_topics() const;
  [[nodiscard]] std::vector<std::string> sink_topics() const;
  [[nodiscard]] std::string repartition_topic(const std::string& name) const;
  /// Of the sub-topology of that name, which this plan need not have.
  [[nodiscard]] std::string changelog_topic(const std::string& name) const;

 private:
  void cut(const PlanOptions& options);
  void check_names() const;

  Graph graph_;
  std::string app_id_;
  std::vector<Subtopology> subtopologies_;
};

}  // namespace millrace::detail
