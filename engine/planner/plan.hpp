#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <millrace/engine/graph/graph.hpp>

namespace millrace::detail {

/// A topic that a sub-topology reads: a user's, or a repartition topic.
struct PlannedInput {
  std::size_t node = 0;
  std::string topic;
  /// For a user's topic, with the command line's overrides applied.
  std::optional<SourceNode> source;
  /// For a repartition topic, the sub-topology that writes it.
  std::size_t upstream = 0;
  /// Where it is known, and the input is not its sub-topology's first. Otherwise zero: it has one for each task.
  std::int32_t partitions = 0;
  /// Inputs whose records meet, here or beyond a repartition, have the same.
  std::size_t family = 0;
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

  /// Whether it is a source whose quiet partitions follow the others.
  [[nodiscard]] bool follows_partitions() const {
    return source && time_based && source->idle_follows == IdleFollows::partitions &&
           source->idle_timeout.value_or(never) != never;
  }
};

/// Nodes that pass records in memory. It runs as one task for each partition of its first input, and no other
/// input has more.
struct Subtopology {
  /// After its first input, never numbered, so that its state outlives changes elsewhere in the topology.
  std::string name;
  std::string changelog;
  /// Where its tasks get the dead letters that are sent back. Empty unless the plan can write any.
  std::string resent;
  std::vector<PlannedInput> inputs;
  std::vector<std::size_t> nodes;
  std::vector<StoreDescription> stores;

  /// The inputs that have this partition.
  [[nodiscard]] std::vector<const PlannedInput*> inputs_of(std::int32_t partition) const;
};

/// The topics that exist, with their numbers of partitions.
using TopicSizes = std::map<std::string, std::int32_t>;

/// What becomes of records that fail.
struct FailureOptions {
  OnBadRecord on_bad_record = OnBadRecord::stop;
  /// In place of the sources' own.
  std::string dead_letter_topic;
  std::string retry_topic;
  bool origin_only = false;
};

struct PlanOptions {
  std::string app_id;
  std::optional<Duration> max_delay;
  std::optional<Duration> idle_timeout;
  std::optional<IdleFollows> idle_follows;
  bool trust_future_times = false;
  /// A replay gives only the results between these.
  Time from = time_before_all;
  Time to = time_after_all;
  /// Without it, all topics are taken to have as many partitions, and a pattern stands for one topic.
  std::optional<TopicSizes> topics;
  FailureOptions failures;
  /// Results are given even if their windows began before the input did.
  bool allow_partial = false;
  /// No source's keys are checked against the known partitioners.
  bool custom_partitioner = false;
};

/// Where the failed records of one source topic go.
struct FailureTopics {
  std::string dead;
  /// What the names of its retry topics start with.
  std::string retry;

  [[nodiscard]] std::string retry_after(Duration delay) const { return retry + "." + to_string(delay); }
};

[[nodiscard]] FailureTopics failure_topics_for(const std::string& topic, const SourceNode& source,
                                               const PlanOptions& options);

/// Whether a topic with this name is private to an application or to the broker.
[[nodiscard]] bool is_internal_topic(std::string_view topic);

/// A checked graph, cut into sub-topologies at its repartitions, with the names of its topics.
class Plan {
 public:
  /// Throws `SetupError` for a topology that no command could run, or an empty range.
  Plan(const Graph& graph, const PlanOptions& options);

  /// The same topology as another application.
  [[nodiscard]] Plan under(const std::string& app_id) const;

  /// Throws `SetupError` unless the sources state what such a run needs: a live one, or a replay.
  void check_sources(bool live) const;

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const std::string& app_id() const { return app_id_; }
  /// Each comes after those that feed it.
  [[nodiscard]] const std::vector<Subtopology>& subtopologies() const { return subtopologies_; }
  [[nodiscard]] std::vector<std::string> source_topics() const;
  /// Those that the topology names. With `chooses_topics`, records may go to others too.
  [[nodiscard]] std::vector<std::string> sink_topics() const;
  [[nodiscard]] bool chooses_topics() const;
  /// Throws `Error` unless a record may be written to a topic of this name.
  void check_chosen_topic(const std::string& topic) const;
  [[nodiscard]] std::string repartition_topic(const std::string& name) const;
  /// Of the sub-topology of that name, which this plan need not have.
  [[nodiscard]] std::string changelog_topic(const std::string& name) const;
  [[nodiscard]] std::string resent_topic(const std::string& name) const {
    return app_id_ + "-" + name + "-resent-letters";
  }

  [[nodiscard]] bool allows_partial() const { return allow_partial_; }
  [[nodiscard]] const FailureOptions& failures() const { return failures_; }
  /// For a record with that origin. A result, which comes from no source, goes by the first source before its node.
  [[nodiscard]] const FailureTopics& failure_topics(std::string_view origin, std::size_t node) const;
  /// All that it may write.
  [[nodiscard]] std::vector<std::string> dead_letter_topics() const;
  [[nodiscard]] std::vector<std::string> retry_topics() const;

  [[nodiscard]] bool uses_ledger() const;
  [[nodiscard]] std::string ledger_topic() const { return app_id_ + "-effects-ledger"; }
  [[nodiscard]] bool makes_calls() const;
  [[nodiscard]] const Subtopology& subtopology_of(std::size_t node) const;
  /// The node whose first store has this name.
  [[nodiscard]] std::optional<std::size_t> node_of_store(std::string_view name) const;
  /// The node and all that feed it, across repartitions too, in order.
  [[nodiscard]] std::vector<std::size_t> upstream_of(std::size_t node) const;

 private:
  [[nodiscard]] std::vector<const FailureTopics*> failure_topics_before(std::size_t node) const;
  void split_into_subtopologies(const PlanOptions& options);
  void choose_first_input(Subtopology& subtopology, const TopicSizes& topics) const;
  void check_names() const;

  Graph graph_;
  std::string app_id_;
  FailureOptions failures_;
  bool allow_partial_;
  std::vector<Subtopology> subtopologies_;
  /// By source topic.
  std::map<std::string, FailureTopics, std::less<>> failure_topics_;
};

}  // namespace millrace::detail
